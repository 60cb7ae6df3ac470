import { readFileSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import { coalesce, type SavedCheck } from '@muster/agent/probes';
import type { Identity } from '@muster/contracts';
import { messageOf, SECOND, systemCodeOf } from '@muster/contracts/core';
import { CHECK_STATUSES } from '@muster/domain/model';
import type { Logger } from '@muster/platform/runtime';
import * as z from 'zod';

/** By the name of the workload. */
export type SavedResults = ReadonlyMap<string, readonly SavedCheck[]>;

/** A point in time that needs no wall clock. */
export type Moment = Readonly<{ bootId: string; uptimeMs: number }>;

export type Snapshot = Readonly<{ results: Map<string, readonly SavedCheck[]>; savedAt: Moment }>;

const VERSION = 1;

const savedCheck = z.object({
  name: z.string(),
  verdict: z.object({ status: z.enum(CHECK_STATUSES), message: z.string() }).optional(),
  ageMs: z.number().min(0),
});
const format = z.object({
  version: z.literal(VERSION),
  agent: z.string(),
  bootId: z.string(),
  uptimeMs: z.number(),
  workloads: z.record(z.string(), z.array(savedCheck)),
});

function readBootId(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  } catch {
    return ''; // Only Linux has one. Elsewhere a reboot shows by the uptime alone.
  }
}

const BOOT_ID = readBootId();
export const thisMoment = (): Moment => ({ bootId: BOOT_ID, uptimeMs: Math.round(uptime() * SECOND) });

export const hasRebooted = (then: Moment, now: Moment): boolean =>
  then.bootId !== now.bootId || then.uptimeMs > now.uptimeMs;

/** What was saved at `then`, as it stands `now`. A reboot ended all that was checked, so it wipes every result. */
export function bringForward(checks: readonly SavedCheck[], then: Moment, now: Moment): SavedCheck[] {
  const rebooted = hasRebooted(then, now);
  return checks.map(({ name, verdict, ageMs }) =>
    rebooted
      ? { name, verdict: { status: 'pending', message: '' }, ageMs: 0 }
      : { name, verdict, ageMs: ageMs + now.uptimeMs - then.uptimeMs },
  );
}

/** The results that outlast the process. Trouble with the file is logged and never stops the agent. */
export class ResultsFile {
  readonly #path: string;
  readonly #agent: string;
  /** Undefined once the file is to go. */
  #current: (() => SavedResults) | undefined;
  #failing = false;

  constructor(
    dataDir: string,
    identity: Identity,
    private readonly log: Logger,
  ) {
    this.#path = join(dataDir, 'results.json');
    this.#agent = `${identity.namespace}/${identity.name}`;
  }

  read(): Snapshot {
    try {
      const { agent, workloads, ...savedAt } = format.parse(JSON.parse(readFileSync(this.#path, 'utf8')));
      if (agent === this.#agent) return { results: new Map(Object.entries(workloads)), savedAt };
      this.log.warn(
        { file: this.#path, agent },
        "ignoring another agent's saved results; give each its own --data-dir",
      );
    } catch (error) {
      const reason = systemCodeOf(error) ?? 'it is damaged, or from a later release';
      if (reason !== 'ENOENT') this.log.warn({ file: this.#path, reason }, 'ignoring the saved results');
    }
    return { results: new Map(), savedAt: thisMoment() };
  }

  /** Calls that come during a write share the next, which asks for the results as they are by then. */
  write(current: () => SavedResults): Promise<void> {
    this.#current = current;
    return this.#sync();
  }

  remove(): Promise<void> {
    this.#current = undefined;
    return this.#sync();
  }

  async #replace(results: SavedResults): Promise<void> {
    const content = { version: VERSION, agent: this.#agent, ...thisMoment(), workloads: Object.fromEntries(results) };
    const draft = `${this.#path}.new`;
    await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
    const file = await open(draft, 'w', 0o600);
    try {
      await file.writeFile(`${JSON.stringify(content)}\n`);
      // Renamed ahead of the slow sync: an agent that is killed meanwhile would come back with a verdict that it has
      // already withdrawn, whereas after a power cut no saved verdict is used anyway.
      await rename(draft, this.#path);
      await file.datasync();
    } finally {
      await file.close();
    }
  }

  readonly #sync = coalesce(async () => {
    try {
      await (this.#current ? this.#replace(this.#current()) : rm(this.#path, { force: true }));
      this.#failing = false;
    } catch (error) {
      const message = 'cannot save results, so they will not hold across a restart; check --data-dir';
      if (!this.#failing) this.log.warn({ file: this.#path, reason: messageOf(error) }, message);
      this.#failing = true;
    }
  });
}
