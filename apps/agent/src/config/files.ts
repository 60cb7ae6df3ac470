import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isSame } from '@muster/contracts/core';
import {
  LARGEST_FILE_BYTES,
  parseHcl,
  readDocuments,
  textOfFile,
  translateConsul,
  unreadable,
  type Blame,
  type Document,
  type Problem,
} from '@muster/domain/manifests';
import { loadHclLibrary } from '@muster/domain/manifests/hcl-library';
import { agentFile, type AgentFile } from './schema.ts';

/** One document of the agent's configuration. */
export interface Part {
  readonly content: AgentFile;
  readonly blame: Blame;
}

export interface Reading {
  readonly parts: readonly Part[];
  readonly problems: readonly Problem[];
  readonly warnings: readonly Problem[];
  /** What Consul's settings call the host. */
  readonly nodeName?: string;
}

/** Stops once there is more than a file may hold, since a device or a pipe need never end. */
export function readBounded(file: string): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let size = 0; size <= LARGEST_FILE_BYTES;) {
      const chunk = Buffer.alloc(16 * 1024);
      const length = readSync(descriptor, chunk);
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
      size += length;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}

/** Editors and Kubernetes leave hidden files and backups beside the real ones. */
const isConfigName = (name: string): boolean => /^[^.].*\.(ya?ml|json|hcl)$/i.test(name);

const isHclName = (name: string): boolean => /\.hcl$/i.test(name);

function filesAt(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .filter(isConfigName)
    .sort()
    .map((name) => join(path, name));
}

export type HclLibrary = Awaited<ReturnType<typeof loadHclLibrary>>;

/** Only an agent that has HCL pays for the library with its memory. */
export async function hclLibraryFor(path: string | undefined): Promise<HclLibrary | undefined> {
  let files: string[] = [];
  try {
    if (path !== undefined) files = filesAt(path);
  } catch {
    // readParts names the cause.
  }
  return files.some(isHclName) ? loadHclLibrary() : undefined;
}

/** Reads a file, or the files of a folder in the order of their names. */
export function readParts(path: string, hcl: HclLibrary | undefined): Reading {
  const parts: Part[] = [];
  const problems: Problem[] = [];
  const definitions: Document[] = [];
  const attempt = (file: string, read: () => void): void => {
    try {
      read();
    } catch (error) {
      problems.push(unreadable(file, error));
    }
  };
  const readFile = (file: string): void => {
    if (hcl && isHclName(file)) {
      const definition = parseHcl(textOfFile(readBounded(file)), file, hcl);
      if (!isSame(definition.value, {})) definitions.push(definition);
      return;
    }
    const source = { file, onConsul: (definition: Document) => definitions.push(definition) };
    problems.push(
      ...readDocuments(readBounded(file), source, agentFile, (content, blame) => parts.push({ content, blame })),
    );
  };
  attempt(path, () => filesAt(path).forEach((file) => attempt(file, () => readFile(file))));
  // A file that was cut off while being written must not take every workload off the roll.
  if (parts.length + definitions.length + problems.length === 0) {
    const message = 'holds no YAML or JSON, and no HCL; add workloads, or write "workloads: []" to report for none';
    problems.push({ file: path, field: '', message });
  }

  const { workloads, warnings, errors, nodeName } = translateConsul(definitions);
  for (const { written, checks, consul, blame } of workloads) {
    parts.push({ content: { workloads: [{ ...written, checks, consul }] }, blame: (_, message) => blame(message) });
  }
  return { parts, problems: [...problems, ...errors], warnings, nodeName };
}
