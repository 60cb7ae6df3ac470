import { SECOND } from '@muster/contracts/core';
import { run } from './run.ts';

/** Older servers can lose a stream in a crash. */
export const OLDEST_VERSION = '2.10.23';

/** Undefined if the file is missing, does not run here or is another program. */
export async function versionOf(binary: string): Promise<string | undefined> {
  const output = await run(binary, ['--version'], { env: process.env, timeout: 30 * SECOND }).catch(() => '');
  return /^nats-server: v?(\d+\.\d+\.\d+\S*)/.exec(output)?.[1];
}

/** A preview, such as 2.10.23-RC.1, comes before its release. */
export function isRecentEnough(version: string): boolean {
  const [release = '', preview] = version.split('-');
  const order = release.localeCompare(OLDEST_VERSION, 'en', { numeric: true });
  return order > 0 || (order === 0 && preview === undefined);
}
