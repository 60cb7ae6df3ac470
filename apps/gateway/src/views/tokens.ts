import type { Token } from '@muster/contracts';
import { refusalOf, type FindToken } from '@muster/platform/credentials';
import type { TokenInfo } from '@muster/sdk/client/types';

/** What is not listed here, such as the hash, never leaves the gateway. */
export const SHOWN_FIELDS = [
  'role',
  'namespaces',
  'meshes',
  'subscriptions',
  'serviceAccount',
  'workload',
  'check',
  'description',
  'created',
  'createdBy',
  'expires',
  'revoked',
  'joinedWith',
] as const;
type ShownField = (typeof SHOWN_FIELDS)[number];

export function presentToken(token: Token, find: FindToken, now: number): TokenInfo {
  const { id, namespace } = token;
  const isGood = refusalOf(token, find, now) === undefined;
  const isRevoked = refusalOf({ ...token, expires: '' }, find, now) !== undefined;
  const state = isGood ? 'valid' : isRevoked ? 'revoked' : 'expired';
  const shown = Object.fromEntries(SHOWN_FIELDS.map((field) => [field, token[field]])) as Pick<Token, ShownField>;
  return { id: namespace === '' ? id : `${namespace}/${id}`, state, ...shown };
}
