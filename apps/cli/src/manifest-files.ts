import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { kinds } from '@muster/contracts';
import { compareText, MusterError } from '@muster/contracts/core';
import {
  either,
  formatProblem,
  LARGEST_MANIFESTS_BYTES,
  readManifests,
  requireAtMost,
  unreadable,
  type Manifest,
  type Problem,
  type Translation,
} from '@muster/domain/manifests';
import { namespaceOf, type ClientFlags } from './connect.ts';
import { complain, count, tell } from './output/print.ts';

export type FileFlags = ClientFlags & Readonly<{ filename: readonly string[]; recursive?: boolean }>;

/** How a command reads its files. */
export interface Reader {
  /** Of the files that are taken from a folder. */
  readonly extensions: readonly string[];
  read(bytes: Uint8Array, source: { file: string; namespace: string }): Translation | Promise<Translation>;
}

export const manifestReader: Reader = { extensions: ['.yaml', '.yml', '.json'], read: readManifests };

const STDIN = '-';

/** A folder's manifests, by name. Hidden entries are left out, and so are links to folders, which could form a loop. */
async function filesIn(folder: string, recursive: boolean, extensions: readonly string[]): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !name.startsWith('.'));
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(recursive ? await filesIn(path, true, extensions) : []));
    else if (extensions.includes(extname(entry.name).toLowerCase())) files.push(path);
  }
  return files;
}

/** Throws once there is more than a file may hold, since a device or a pipe need never end. */
async function readBounded(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    requireAtMost(LARGEST_MANIFESTS_BYTES, size);
  }
  return Buffer.concat(chunks);
}

async function expand(path: string, recursive: boolean, { extensions }: Reader, errors: Problem[]): Promise<string[]> {
  try {
    if (path === STDIN || !(await stat(path)).isDirectory()) return [path];
    const files = await filesIn(path, recursive, extensions);
    const message = `has no ${either(extensions)} files${recursive ? '' : '; add -R to read the folders inside it'}`;
    if (files.length === 0) errors.push({ file: path, field: '', message });
    return files;
  } catch (error) {
    errors.push(unreadable(path, error));
    return [];
  }
}

/** Objects that two files both hold, and those outside the namespace that `-n` gives. */
function conflictsIn(manifests: readonly Manifest[], namespace: string | undefined): Problem[] {
  const firsts = new Map<string, Manifest>();
  return manifests.flatMap((manifest) => {
    const { kind, resource, place } = manifest;
    const { metadata } = resource;
    if (kind.namespaced && namespace !== undefined && metadata.namespace !== namespace) {
      const message = `is ${metadata.namespace}, but -n says ${namespace}; change one, or leave -n out`;
      return { ...place, field: 'metadata.namespace', message };
    }
    const { file = '', line = 1 } = firsts.get(kind.keyOf(resource))?.place ?? place;
    if (!firsts.has(kind.keyOf(resource))) firsts.set(kind.keyOf(resource), manifest);
    // Within a file, readManifests has said so.
    if (file === place.file) return [];
    const message = `the ${kind.name} ${metadata.name} is already at ${file}:${line}; rename or remove one`;
    return { ...place, field: 'metadata.name', message };
  });
}

/** Each would pass a dry run, and the second would be refused only once the first was written. */
export function rivalMeshesIn(manifests: readonly Manifest[]): Problem[] {
  const firsts = new Map<string, string>();
  return manifests.flatMap(({ kind, resource, place }) => {
    if (kind !== kinds.Mesh) return [];
    const { namespace, name } = resource.metadata;
    const first = firsts.get(namespace) ?? name;
    firsts.set(namespace, first);
    if (first === name) return [];
    const cause = `the Mesh ${first} is for the namespace ${namespace} too, which can hold only one`;
    return { ...place, field: 'metadata.namespace', message: `${cause}; move or remove one` };
  });
}

/** Reads all that `-f` names, and reports every problem. If one is an error it throws, saying `consequence`. */
export async function readFiles(flags: FileFlags, consequence: string, reader: Reader): Promise<Manifest[]> {
  const namespace = namespaceOf(flags);
  const errors: Problem[] = [];
  const files = new Set<string>();
  for (const path of flags.filename) {
    for (const file of await expand(path, flags.recursive === true, reader, errors)) files.add(file);
  }

  const manifests: Manifest[] = [];
  for (const file of files) {
    const bytes = await readBounded(
      file === STDIN ? process.stdin : createReadStream(file, { highWaterMark: 2 ** 20 }),
    ).catch((error: unknown) => {
      errors.push(unreadable(file, error));
    });
    if (bytes === undefined) continue;
    const read = await reader.read(bytes, { file: file === STDIN ? 'stdin' : file, namespace });
    for (const note of read.notes) tell(`note: ${formatProblem(note)}`);
    for (const warning of read.warnings) tell(`warning: ${formatProblem(warning)}`);
    for (const error of read.errors) errors.push(error);
    for (const manifest of read.manifests) manifests.push(manifest);
  }

  refuse([...errors, ...conflictsIn(manifests, flags.namespace)], consequence);
  return manifests;
}

/** Like `readFiles`, but there must be a manifest. */
export async function readManifestFiles(
  flags: FileFlags,
  consequence: string,
  reader = manifestReader,
): Promise<Manifest[]> {
  const manifests = await readFiles(flags, consequence, reader);
  return manifests.length > 0 ? manifests : refuseEmpty(flags, consequence);
}

export function refuseEmpty(flags: FileFlags, consequence: string): never {
  const where = flags.filename.map((path) => (path === STDIN ? 'stdin' : path)).join(', ');
  throw new MusterError('invalid', `there are no manifests for Muster in ${where}; ${consequence}`);
}

/** Reports the errors and throws, if there are any. */
export function refuse(errors: readonly Problem[], consequence: string): void {
  for (const error of errors) complain(formatProblem(error));
  if (errors.length > 0) throw new MusterError('invalid', `found ${count(errors.length, 'problem')}; ${consequence}`);
}
