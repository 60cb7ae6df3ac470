import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { program } from 'commander';

/** Each source by its place in a package. */
export type Contents = Readonly<Record<string, string>>;

/** The built command with the Node that runs this, for hosts that have none. */
export function commandWithNode(): Contents {
  const refuse = (cause: string): never =>
    program.error(`error: cannot pack ${process.execPath}: ${cause}; run this with a Node from nodejs.org`);
  if (process.platform !== 'linux') program.error('error: this packs for Linux; run it there, or in a container');
  const needsLibraries = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith('node_shared') && value === true,
  );
  if (needsLibraries) refuse('it needs libraries that another host may lack');
  // Where it is in Node's own archives, and in Debian's layout.
  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE']
    .map((path) => resolve(process.execPath, '../..', path))
    .find((path) => existsSync(path));
  return {
    'bin/muster': 'deploy/agent/muster',
    'runtime/node': process.execPath,
    'runtime/LICENSE': licence ?? refuse('its licence is not beside it'),
    dist: 'dist',
    'package.json': 'package.json',
    LICENSE: 'LICENSE',
  };
}

export const under = (folder: string, contents: Contents): Contents =>
  Object.fromEntries(Object.entries(contents).map(([place, source]) => [`${folder}/${place}`, source]));

/** Lays the contents out in a folder that lasts as long as `pack` does. */
export async function staged(contents: Contents, pack: (stage: string) => Promise<void>): Promise<void> {
  const stage = await mkdtemp(join(tmpdir(), 'muster-pack-'));
  try {
    for (const [place, source] of Object.entries(contents))
      await cp(source, join(stage, place), { recursive: true, dereference: true });
    await pack(stage);
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
