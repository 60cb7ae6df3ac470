import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Identity } from '@muster/contracts';
import { messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import type { BusOptions } from '@muster/platform/nats';

const FORM = /^v1\.[0-9a-f]{64}$/;

export const defaultDataDir = ({ namespace, name }: Identity): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'muster', 'agents', namespace, name);

function readSecret(file: string): string | undefined {
  try {
    return FORM.exec(readFileSync(file, 'utf8').trim())?.[0];
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT' || systemCodeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/**
 * Adds the agent's own secret, which a join token gets tied to its name. It is on the disk before it is first sent, so
 * no crash can leave a name tied to a secret that nobody has. From then on the token is not needed.
 */
export function withSecret(options: BusOptions, folder = defaultDataDir(options.identity)): BusOptions {
  const { namespace, name } = options.identity;
  const file = join(folder, 'credential');
  try {
    let password = readSecret(file);
    if (password === undefined && options.token !== undefined) {
      password = `v1.${randomBytes(32).toString('hex')}`;
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.new`, `${password}\n`, { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    }
    return password === undefined ? options : { ...options, login: { user: `${namespace}/${name}`, password } };
  } catch (error) {
    throw new MusterError(
      'invalid',
      `cannot keep the agent's credential in ${file}: ${messageOf(error)}; choose another data folder`,
    );
  }
}
