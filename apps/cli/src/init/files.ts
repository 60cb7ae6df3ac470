import { randomBytes } from 'node:crypto';
import { ADMIN_USER, mintToken, SERVICE_NAMES } from '@muster/platform/credentials';
import type { Credentials, Login } from '@muster/platform/nats';
import { createAccount } from '@nats-io/nkeys';
import { createAuthority } from './certificates.ts';
import { natsConfig } from './nats-config.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

export interface InitFacts {
  /** The names and addresses by which NATS and the gateway are reached, besides loopback. */
  readonly hosts: readonly string[];
  /** The hosts of a NATS cluster. Empty for a lone server. */
  readonly peers: readonly string[];
  readonly storeBytes: number | undefined;
  /** Where NATS will find its folder. Undefined for a bus without TLS. */
  readonly tlsFolder: string | undefined;
}

const loginFor = (user: string): Login => ({ user, password: randomBytes(32).toString('hex') });

/** Every secret of a new installation, by path. Each folder is for one program, which needs no other. */
export async function generateFiles({ hosts, peers, storeBytes, tlsFolder }: InitFacts): Promise<Map<string, string>> {
  const { ca, issue } = await createAuthority();
  const account = createAccount();
  const { text, ...admin } = mintToken();
  const auth = {
    callout: loginFor('auth-callout'),
    system: loginFor('auth-system'),
    issuer: account.getPublicKey(),
    issuerSeed: Buffer.from(account.getSeed()).toString(),
    admin,
  };
  const services = [...SERVICE_NAMES, ADMIN_USER].map(loginFor);
  const files = new Map([
    ['ca.crt', ca],
    ['admin/token', `${text}\n`],
    ['nats/nats.conf', natsConfig({ ...auth, services, tlsFolder, peers, storeBytes, route: loginFor('route') })],
  ]);
  if (peers.length > 0) files.set('nats/ca.crt', ca);
  for (const login of services) {
    const credentials: Credentials = {
      format: 1,
      ...login,
      ...(tlsFolder !== undefined && { ca }),
      ...(login.user === 'auth' && { auth }),
    };
    files.set(`${login.user}/credentials.json`, `${JSON.stringify(credentials, null, 2)}\n`);
  }
  for (const server of ['nats', 'gateway']) {
    const { certificate, key } = await issue([...new Set([...LOOPBACK, ...hosts])]);
    files.set(`${server}/tls.crt`, certificate).set(`${server}/tls.key`, key);
  }
  return files;
}
