import { randomBytes } from 'node:crypto';
import { clientNames, mintToken } from '@muster/platform/credentials';
import type { Credentials, Login } from '@muster/platform/nats';
import { createAccount } from '@nats-io/nkeys';
import type { Authority } from './certificates.ts';
import { natsConfig } from './nats-config.ts';
import { tlsFiles, type Files } from './tls-files.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

export interface InitFacts {
  /** The names and addresses by which NATS and the gateway are reached, besides loopback. */
  readonly hosts: readonly string[];
  /** The hosts of a NATS cluster. Empty for a lone server. */
  readonly peers: readonly string[];
  /** Those that get bridges. */
  readonly clusters: readonly string[];
  /** Those that get probers. */
  readonly locations: readonly string[];
  readonly storeBytes: number | undefined;
  /** Where NATS will find its folder. Undefined for a bus without TLS. */
  readonly tlsFolder: string | undefined;
  readonly keepsAdminTokens: boolean;
  /** How long the certificates last. */
  readonly days: number;
  /** The user's own. */
  readonly authority: Authority | undefined;
}

export const loginFor = (user: string): Login => ({ user, password: randomBytes(32).toString('hex') });

export const credentialsPath = (user: string): string => `${user}/credentials.json`;

export function credentialsFile(content: Omit<Credentials, 'format'>): [path: string, text: string] {
  return [credentialsPath(content.user), `${JSON.stringify({ format: 1, ...content }, null, 2)}\n`];
}

/** Every secret of a new installation. Each folder is for one program, which needs no other. */
export async function generateFiles({ clusters, locations, keepsAdminTokens, ...facts }: InitFacts): Promise<Files> {
  const terms = { hosts: [...new Set([...LOOPBACK, ...facts.hosts])], days: facts.days };
  // Services trust only the first, so the gateway's key cannot get their passwords by passing for NATS.
  const nats = await tlsFiles('bus', terms, facts.authority);
  const gateway = await tlsFiles('gateway', terms, facts.authority);
  // Never the user's, or whatever else that has signed could join the cluster.
  const routes = await tlsFiles('routes', terms);
  const account = createAccount();
  const { text, ...admin } = mintToken();
  const auth = {
    callout: loginFor('auth-callout'),
    system: loginFor('auth-system'),
    issuer: account.getPublicKey(),
    issuerSeed: Buffer.from(account.getSeed()).toString(),
    admin,
    ...(keepsAdminTokens && { keepsAdminTokens }),
  };
  const services = clientNames(clusters, locations).map(loginFor);
  const ca = facts.tlsFolder === undefined ? undefined : nats.root;
  return new Map([
    ['ca.crt', [...new Set([gateway.root, nats.root])].join('')],
    ['admin/token', `${text}\n`],
    ['nats/nats.conf', natsConfig({ ...facts, ...auth, services, route: loginFor('route') })],
    ...services.map((login) => credentialsFile({ ...login, ca, ...(login.user === 'auth' && { auth }) })),
    ...nats.files,
    ...gateway.files,
    ...routes.files,
  ]);
}
