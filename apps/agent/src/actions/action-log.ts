import { createHash } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { RunAction, StepResult } from '@muster/contracts';
import { systemCodeOf } from '@muster/contracts/core';
import * as z from 'zod';

const VERSION = 1;

/** An id is sent again only while its step lasts, and a workload has one step at a time. */
const MOST_ENTRIES = 1000;

const format = z.object({
  version: z.literal(VERSION),
  id: z.string(),
  workload: z.string(),
  action: z.string(),
  /** Absent until the command has ended. */
  result: z.object({ state: z.enum(['accepted', 'failed']), message: z.string(), output: z.string() }).optional(),
});

type Subject = Pick<RunAction, 'id' | 'workload' | 'action'>;

/**
 * The actions that were started, a file each. Creating the file is what claims an id, so the claim holds between two
 * processes that share the folder, and damage to one entry cannot make the agent forget another.
 */
export class ActionLog {
  readonly #folder: string;

  constructor(
    dataDir: string,
    private readonly mostEntries = MOST_ENTRIES,
  ) {
    this.#folder = resolve(dataDir, 'actions');
  }

  /** Undefined if the id was never started. Throws if there is no telling. */
  async read(id: string): Promise<{ readonly result?: StepResult } | undefined> {
    const path = this.#pathOf(id);
    try {
      return format.parse(JSON.parse(await readFile(path, 'utf8')));
    } catch (cause) {
      const code = systemCodeOf(cause);
      if (code === 'ENOENT') return undefined;
      throw code === undefined ? new Error(`${path} is damaged, or from a later release`, { cause }) : cause;
    }
  }

  /** Returns once the entry would outlast a power cut. Throws if the id has one already. */
  async begin(subject: Subject): Promise<void> {
    const created = await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeEntry(this.#pathOf(subject.id), 'wx', subject);
    // A file lasts only if its name does, and those of the folders that are new.
    const top = created === undefined ? this.#folder : dirname(created);
    for (let folder = this.#folder; ; folder = dirname(folder)) {
      await syncFolder(folder);
      if (folder.length <= top.length) break;
    }
  }

  async finish(subject: Subject, result: StepResult): Promise<void> {
    const path = this.#pathOf(subject.id);
    await writeEntry(`${path}.new`, 'w', subject, result);
    await rename(`${path}.new`, path);
    await syncFolder(this.#folder);
  }

  /** Forgets the oldest entries beyond the limit. Those of `spared` stay, whatever a clock that was set back says. */
  async prune(spared: Iterable<string>): Promise<void> {
    const kept = new Set([...spared].flatMap((id) => [this.#pathOf(id), `${this.#pathOf(id)}.new`]));
    const paths = (await readdir(this.#folder)).map((name) => join(this.#folder, name));
    if (paths.length <= this.mostEntries) return;
    const dated = await Promise.all(
      paths.filter((path) => !kept.has(path)).map(async (path) => ({ path, time: (await stat(path)).mtimeMs })),
    );
    const oldest = dated.sort((a, b) => a.time - b.time).slice(0, paths.length - this.mostEntries);
    await Promise.all(oldest.map(({ path }) => rm(path, { force: true })));
  }

  /** An id is any text, so it is not a file's name as it is. */
  #pathOf(id: string): string {
    return join(this.#folder, `${createHash('sha256').update(id).digest('hex')}.json`);
  }
}

function writeEntry(path: string, flag: string, { id, workload, action }: Subject, result?: StepResult): Promise<void> {
  const text = `${JSON.stringify({ version: VERSION, id, workload, action, result })}\n`;
  return writeFile(path, text, { flag, mode: 0o600, flush: true });
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
