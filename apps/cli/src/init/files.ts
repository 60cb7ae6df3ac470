import { randomBytes } from 'node:crypto';
import { clientNames, mintToken } from '@muster/platform/credentials';
import type { Credentials, Login } from '@muster/platform/nats';
import { createAccount } from '@nats-io/nkeys';
import { createAuthority } from './certificates.ts';
import { natsConfig, ROUTE_FILES } from './nats-config.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

/** Contents by path, in the order of writing. */
export type Files = Map<string, string>;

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
}

export const loginFor = (user: string): Login => ({ user, password: randomBytes(32).toString('hex') });

export const credentialsPath = (user: string): string => `${user}/credentials.json`;

export function credentialsFile(content: Omit<Credentials, 'format'>): [path: string, text: string] {
  return [credentialsPath(content.user), `${JSON.stringify({ format: 1, ...content }, null, 2)}\n`];
}

/** The same clients give the same tokens to all of these, so they share a certificate. */
export const TOKEN_TAKERS = ['gateway', 'consul-api', 'xds'];

export const tlsFiles = (services: readonly string[], pair: Readonly<{ certificate: string; key: string }>): Files =>
  new Map(
    services.flatMap(
      (service) =>
        [
          [`${service}/tls.crt`, pair.certificate],
          [`${service}/tls.key`, pair.key],
        ] as const,
    ),
  );

/** What NATS servers show each other. Their authority signs nothing else, so no other certificate can join them. */
export async function routeFiles(hosts: readonly string[]): Promise<Files> {
  const { ca, certificate, key } = await createAuthority('Muster routes', hosts, 'peer');
  return new Map([
    [`nats/${ROUTE_FILES.cert_file}`, certificate],
    [`nats/${ROUTE_FILES.key_file}`, key],
    [`nats/${ROUTE_FILES.ca_file}`, ca],
  ]);
}

/** Every secret of a new installation. Each folder is for one program, which needs no other. */
export async function generateFiles({ clusters, locations, keepsAdminTokens, ...facts }: InitFacts): Promise<Files> {
  const hosts = [...new Set([...LOOPBACK, ...facts.hosts])];
  // Services trust only the first, so the gateway's key cannot get their passwords by passing for NATS.
  const nats = await createAuthority('Muster bus', hosts, 'server');
  const gateway = await createAuthority('Muster gateway', hosts, 'server');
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
  const ca = facts.tlsFolder === undefined ? undefined : nats.ca;
  return new Map([
    ['ca.crt', gateway.ca + nats.ca],
    ['admin/token', `${text}\n`],
    ['nats/nats.conf', natsConfig({ ...facts, ...auth, services, route: loginFor('route') })],
    ...services.map((login) => credentialsFile({ ...login, ca, ...(login.user === 'auth' && { auth }) })),
    ['nats/tls.crt', nats.certificate],
    ['nats/tls.key', nats.key],
    ...tlsFiles(TOKEN_TAKERS, gateway),
    ...(await routeFiles(hosts)),
  ]);
}
