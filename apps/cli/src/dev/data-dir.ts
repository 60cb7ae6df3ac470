import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { messageOf, MusterError } from '@muster/contracts/core';
import { lockDirectory } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';

/** Where each part listens, by its name. */
export type Endpoints = Readonly<Record<string, string>>;

export interface DataDir {
  readonly path: string;
  readonly isTemporary: boolean;
}

const ENDPOINTS_FILE = 'endpoints.json';

/** Makes the folder this process's own until the scope ends. */
export async function claimDataDir(
  scope: Scope,
  { dataDir, demo }: Readonly<{ dataDir: string | undefined; demo: boolean }>,
): Promise<DataDir> {
  const isTemporary = dataDir === undefined && demo;
  let path = isTemporary ? tmpdir() : resolve(dataDir ?? usualDataDir());
  try {
    if (isTemporary) {
      path = await mkdtemp(join(path, 'muster-demo-'));
      scope.defer(() => rm(path, { recursive: true, force: true }));
    }
    await mkdir(path, { recursive: true, mode: 0o700 });
    const unlock = await lockDirectory(path);
    if (unlock) {
      scope.defer(unlock);
      // A run that was killed has left its file, which would tell a waiting script that this one is ready.
      await rm(join(path, ENDPOINTS_FILE), { force: true });
      return { path, isTemporary };
    }
  } catch (cause) {
    const message = `cannot keep data in ${path} (${messageOf(cause)}); choose another folder with --data-dir`;
    throw new MusterError('invalid', message, { cause });
  }
  throw new MusterError('conflict', `another muster dev is using ${path}; stop it, or choose another with --data-dir`);
}

function usualDataDir(): string {
  const { XDG_DATA_HOME = '' } = process.env;
  return join(isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(homedir(), '.local/share'), 'muster/dev');
}

/** The file is whole whenever it exists, and it exists only while the scope lasts. */
export async function publishEndpoints(scope: Scope, { path }: DataDir, endpoints: Endpoints): Promise<void> {
  const file = join(path, ENDPOINTS_FILE);
  const written = writeFile(`${file}.new`, `${JSON.stringify(endpoints, null, 2)}\n`).then(() =>
    rename(`${file}.new`, file),
  );
  scope.defer(() => written.finally(() => rm(file, { force: true })));
  await written;
}
