import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toToken } from '@muster/contracts';
import { send, tempDir } from '@muster/testing';
import type { ConnectionOptions } from '@nats-io/transport-node';
import { muster } from './muster.ts';

/** Those whose bridges, and the locations whose probers, get credentials. */
export const CLUSTERS = ['east', 'west', 'local'];

/** What `muster init` has written for one fleet. */
export interface Secrets {
  readonly folder: string;
  readonly natsConfig: string;
  readonly caFile: string;
  readonly ca: string;
  readonly adminEnv: NodeJS.ProcessEnv;
  credentialsFileOf(service: string): string;
  flagsOf(service: string): string[];
  /** What a service reads from its file. */
  credentialsOf(service: string): { user: string; password: string; ca: string };
  /** For a plain NATS client that has a service's rights. */
  loginOf(service: string): ConnectionOptions;
}

/** The text of a new token, made by the fleet's admin. */
export async function createToken({ url, env }, role, rest = {}): Promise<string> {
  const headers = { authorization: `Bearer ${env.MUSTER_TOKEN}` };
  const { status, body } = await send({ url }, 'POST /v1/tokens', { role, ...rest }, headers);
  if (status !== 201) throw new Error(`No token was made: ${body.detail}`);
  return body.token;
}

export async function makeSecrets(): Promise<Secrets> {
  const folder = join(tempDir(), 'secrets');
  const { code, stderr } = await muster([
    'init',
    folder,
    '--clusters',
    CLUSTERS.join(),
    '--locations',
    CLUSTERS.join(),
  ]);
  if (code !== 0) throw new Error(`muster init failed:\n${stderr}`);
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
  const [caFile, ca] = [join(folder, 'ca.crt'), read('ca.crt')];
  const credentialsOf: Secrets['credentialsOf'] = (user) =>
    JSON.parse(read(`${user}/credentials.json`)) as ReturnType<Secrets['credentialsOf']>;
  return {
    folder,
    natsConfig: join(folder, 'nats/nats.conf'),
    caFile,
    ca,
    adminEnv: { MUSTER_TOKEN: read('admin/token').trim() },
    credentialsFileOf: (service) => join(folder, service, 'credentials.json'),
    flagsOf: (service) => ['--credentials', join(folder, service, 'credentials.json')],
    credentialsOf,
    loginOf(user) {
      const { password } = credentialsOf(user);
      return { user, pass: password, tls: { ca }, inboxPrefix: `_INBOX._.${toToken(user)}` };
    },
  };
}
