import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { kinds } from '@muster/contracts';
import { formatProblem, LARGEST_FILE_BYTES, readManifests, type Manifest, type Problem } from '@muster/manifests';
import { messageOf, MusterError, systemCodeOf } from '@muster/model';
import { namespaceOf, type ClientFlags } from './connect.ts';
import { complain, count, tell } from './output/print.ts';

export type FileFlags = ClientFlags & Readonly<{ filename: readonly string[]; recursive?: boolean }>;

const STDIN = '-';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder; check the path',
  ENOTDIR: 'there is no such file or folder; check the path',
  EACCES: 'cannot be read; check its permissions',
};

const unreadable = (file: string, error: unknown): Problem => ({
  file,
  field: '',
  message: CAUSES[systemCodeOf(error) ?? ''] ?? `cannot be read: ${messageOf(error)}`,
});

/** A folder's manifests, by name. Hidden entries are left out, and so are links to folders, which could form a loop. */
async function filesIn(folder: string, recursive: boolean): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !name.startsWith('.'));
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(recursive ? await filesIn(path, true) : []));
    else if (/\.(ya?ml|json)$/i.test(entry.name)) files.push(path);
  }
  return files;
}

/** Stops once there is more than a file may hold, since a device or a pipe need never end. */
async function readBounded(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LARGEST_FILE_BYTES) break;
  }
  return Buffer.concat(chunks);
}

async function expand(path: string, recursive: boolean, errors: Problem[]): Promise<string[]> {
  try {
    if (path === STDIN || !(await stat(path)).isDirectory()) return [path];
    const files = await filesIn(path, recursive);
    const message = `has no .yaml, .yml or .json files${recursive ? '' : '; add -R to read the folders inside it'}`;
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
export async function readManifestFiles(
  flags: FileFlags,
  consequence: string,
  readFile = readManifests,
): Promise<Manifest[]> {
  const namespace = namespaceOf(flags);
  const errors: Problem[] = [];
  const files = new Set<string>();
  for (const path of flags.filename) {
    for (const file of await expand(path, flags.recursive === true, errors)) files.add(file);
  }

  const manifests: Manifest[] = [];
  for (const file of files) {
    const bytes = await readBounded(file === STDIN ? process.stdin : createReadStream(file)).catch((error: unknown) => {
      errors.push(unreadable(file, error));
    });
    if (bytes === undefined) continue;
    const read = readFile(bytes, { file: file === STDIN ? 'stdin' : file, namespace });
    for (const note of read.notes) tell(`note: ${formatProblem(note)}`);
    for (const warning of read.warnings) tell(`warning: ${formatProblem(warning)}`);
    for (const error of read.errors) errors.push(error);
    for (const manifest of read.manifests) manifests.push(manifest);
  }

  refuse([...errors, ...conflictsIn(manifests, flags.namespace)], consequence);
  if (manifests.length > 0) return manifests;
  const where = flags.filename.map((path) => (path === STDIN ? 'stdin' : path)).join(', ');
  throw new MusterError('invalid', `there are no manifests for Muster in ${where}; ${consequence}`);
}

/** Reports the errors and throws, if there are any. */
export function refuse(errors: readonly Problem[], consequence: string): void {
  for (const error of errors) complain(formatProblem(error));
  if (errors.length > 0) throw new MusterError('invalid', `found ${count(errors.length, 'problem')}; ${consequence}`);
}
