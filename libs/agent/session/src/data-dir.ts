import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Identity } from '@muster/contracts';
import { messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import type { BusOptions } from '@muster/platform/nats';

/** A file of `v1` holds the secret itself, and one of `v2` what the secret is made from. */
const FORM = /^v[12]\.[0-9a-f]{64}$/;

export const defaultDataDir = ({ namespace, name }: Identity): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'muster', 'agents', namespace, name);

const fileIn = (folder: string): string => join(folder, 'credential');

export const hasSecret = (folder: string): boolean => existsSync(fileIn(folder));

function readSecret(file: string): string | undefined {
  try {
    return FORM.exec(readFileSync(file, 'utf8').trim())?.[0];
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT' || systemCodeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** A host that is cloned from an image gets one of its own. Containers, and systems other than Linux, have none. */
function readMachineId(): string {
  try {
    return readFileSync('/etc/machine-id', 'utf8').trim();
  } catch {
    return '';
  }
}

/** A copy of the data folder, under another name or on another machine, gives another secret. */
const secretFrom = (stored: string, user: string, machineId: string): string =>
  stored.startsWith('v1.') ? stored : `v1.${createHmac('sha256', stored).update(`${user} ${machineId}`).digest('hex')}`;

/**
 * Adds the agent's own secret, which a join token gets tied to its name. It is on the disk before it is first sent, so
 * no crash can leave a name tied to a secret that nobody has. From then on the token is not needed.
 */
export function withSecret(
  options: BusOptions,
  folder = defaultDataDir(options.identity),
  machineId = readMachineId(),
): BusOptions {
  const user = `${options.identity.namespace}/${options.identity.name}`;
  const file = fileIn(folder);
  try {
    let stored = readSecret(file);
    if (stored === undefined && options.token !== undefined) {
      stored = `v2.${randomBytes(32).toString('hex')}`;
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.new`, `${stored}\n`, { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    }
    if (stored === undefined) return options;
    return { ...options, login: { user, password: secretFrom(stored, user, machineId) } };
  } catch (error) {
    throw new MusterError(
      'invalid',
      `cannot keep the agent's credential in ${file}: ${messageOf(error)}; choose another data folder`,
    );
  }
}
