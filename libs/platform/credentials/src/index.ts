export { evaluateToken, hashOf, mintToken, readToken, refusalOf, TOKEN_HINT, type FindToken } from './tokens.ts';
export {
  subscriberRights,
  agentRights,
  ACCOUNTS,
  ADMIN_USER,
  adminRights,
  READER_API_PREFIX,
  SERVER_REPORTS,
  type Rights,
} from './rights.ts';
export { SERVICE_NAMES, serviceRights } from './service-rights.ts';
