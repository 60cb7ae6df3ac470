import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { compareVersions, MusterError, SECOND } from '@muster/contracts/core';

const OLDEST = '2.6';
const CURE = `get ${OLDEST} or later with "apt install haproxy" or "brew install haproxy"`;
/** Packages put it where only root's PATH looks. */
const ADMIN_FOLDERS = ['/usr/sbin', '/usr/local/sbin'];

/** Returns the absolute path of a HAProxy that is new enough. Without one, the error's code is `not-found`. */
export function findHaproxy(given: string | undefined, { PATH = '' }: NodeJS.ProcessEnv): string {
  const folders = [...PATH.split(delimiter).filter(Boolean), ...ADMIN_FOLDERS];
  const places = given === undefined ? folders.map((folder) => resolve(folder, 'haproxy')) : [resolve(given)];
  const path = places.find((place) => existsSync(place));
  const missing = (cause: string): MusterError => new MusterError('not-found', `${cause}; ${CURE}`);
  if (path === undefined)
    throw missing(given === undefined ? 'HAProxy is not installed' : `there is no HAProxy at ${given}`);

  const { error, stdout } = spawnSync(path, ['-v'], { encoding: 'utf8', timeout: 10 * SECOND });
  const version = error ? undefined : /^HA-?Proxy version (\d+\.\d+)/.exec(stdout)?.[1];
  if (version === undefined) throw missing(`${path} does not run as HAProxy`);
  if (compareVersions(version, OLDEST) < 0) throw missing(`${path} is HAProxy ${version}`);
  return path;
}
