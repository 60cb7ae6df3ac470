import { mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, MusterError } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';

/** Leaves room for the rest of a socket's path, which on some systems has at most 103 bytes. */
const LONGEST_PARENT = 70;

/** A private folder for one HAProxy's files and socket, which goes when the scope or this process ends. */
export function makeFolder(scope: Scope, { TMPDIR, TMP, TEMP }: NodeJS.ProcessEnv): string {
  const given = resolve([TMPDIR, TMP, TEMP].find(Boolean) ?? '/tmp');
  const parent = Buffer.byteLength(given) > LONGEST_PARENT ? '/tmp' : given;
  let folder: string;
  try {
    folder = mkdtempSync(join(parent, 'muster-router-'));
  } catch (cause) {
    const problem = `cannot keep HAProxy's files in ${parent} (${messageOf(cause)})`;
    throw new MusterError('invalid', `${problem}; set TMPDIR to a writable folder with a short path`, { cause });
  }
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  // A second signal exits without any clean-up.
  process.once('exit', remove);
  scope.defer(() => {
    process.off('exit', remove);
    remove();
  });
  return folder;
}
