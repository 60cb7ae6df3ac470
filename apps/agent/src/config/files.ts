import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readDocuments, type Blame, type Problem } from '@muster/manifests';
import { messageOf, systemCodeOf } from '@muster/model';
import { agentFile, type AgentFile } from './schema.ts';

/** One document of the agent's configuration. */
export interface Part {
  readonly content: AgentFile;
  /** What the paths in it are relative to. */
  readonly file: string;
  readonly blame: Blame;
}

export interface Reading {
  readonly parts: readonly Part[];
  readonly problems: readonly Problem[];
}

export function whyUnreadable(error: unknown): string {
  const code = systemCodeOf(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return 'does not exist; check the path';
  if (code === 'EISDIR') return 'is a folder; give a file';
  return code === 'EACCES'
    ? 'may not be read by this user; check its permissions'
    : `cannot be read: ${messageOf(error)}`;
}

/** Editors and Kubernetes leave hidden files and backups beside the real ones. */
const isConfigName = (name: string): boolean => /^[^.].*\.(ya?ml|json)$/.test(name);

function filesAt(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .filter(isConfigName)
    .sort()
    .map((name) => join(path, name));
}

/** Reads a file, or the files of a folder in the order of their names. */
export function readParts(path: string): Reading {
  const parts: Part[] = [];
  const problems: Problem[] = [];
  const attempt = (file: string, read: () => void): void => {
    try {
      read();
    } catch (error) {
      problems.push({ file, field: '', message: whyUnreadable(error) });
    }
  };
  const readFile = (file: string): void => {
    const keep = (content: AgentFile, blame: Blame): void => void parts.push({ content, file, blame });
    problems.push(...readDocuments(readFileSync(file), { file }, agentFile, keep).errors);
  };
  attempt(path, () => filesAt(path).forEach((file) => attempt(file, () => readFile(file))));
  // A file that was cut off while being written must not take every workload off the roll.
  if (parts.length + problems.length === 0) {
    const message = 'holds no YAML or JSON; add workloads, or write "workloads: []" to report for none';
    problems.push({ file: path, field: '', message });
  }
  return { parts, problems };
}
