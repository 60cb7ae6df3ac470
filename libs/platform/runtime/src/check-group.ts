import { messageOf } from '@muster/contracts/core';
import type { Logger } from './log.ts';

/** Returns why it fails, in lower case, or nothing if it passes. */
export type HealthCheck = () => string | undefined | Promise<string | undefined>;

export interface Answer {
  readonly status: number;
  readonly body: string;
}

const PING: ReadonlyMap<string, HealthCheck> = new Map([['ping', () => undefined]]);

/** Named checks behind one path, which answer as those of the Kubernetes API server do. */
export class CheckGroup {
  readonly #added = new Map<string, HealthCheck>();
  readonly #aside = new Map<string, HealthCheck>();

  constructor(private readonly log: Logger) {}

  add(name: string, check: HealthCheck): void {
    this.#added.set(name, check);
  }

  /** Serves a check at its own path, without a say in the group's answer. */
  addAside(name: string, check: HealthCheck): void {
    this.#aside.set(name, check);
  }

  clear(): void {
    this.#added.clear();
  }

  async passes(): Promise<boolean> {
    const reasons = await Promise.all([...this.#checks.values()].map(run));
    return reasons.every((reason) => reason === undefined);
  }

  /** Runs every check in order. The listing withholds the reasons, which go to the log. */
  async answerAll(query: URLSearchParams): Promise<Answer> {
    const excluded = new Set(query.getAll('exclude'));
    const lines: string[] = [];
    let failed = false;
    for (const [name, check] of this.#checks) {
      if (excluded.delete(name)) {
        lines.push(`[+]${name} excluded: ok`);
        continue;
      }
      const reason = await run(check);
      lines.push(reason === undefined ? `[+]${name} ok` : `[-]${name} failed: reason withheld`);
      if (reason !== undefined) this.log.info({ check: name, reason }, 'a health check failed');
      failed ||= reason !== undefined;
    }
    if (!failed && !query.has('verbose')) return { status: 200, body: 'ok' };
    if (excluded.size > 0) {
      lines.push(`warn: no check to exclude is named ${[...excluded].map((name) => JSON.stringify(name)).join(', ')}`);
    }
    lines.push(`healthz check ${failed ? 'failed' : 'passed'}`);
    return { status: failed ? 500 : 200, body: `${lines.join('\n')}\n` };
  }

  async answerOne(name: string): Promise<Answer> {
    const check = this.#checks.get(name) ?? this.#aside.get(name);
    if (!check) return { status: 404, body: `no such check; there are: ${[...this.#checks.keys()].join(', ')}\n` };
    const reason = await run(check);
    return reason === undefined
      ? { status: 200, body: 'ok' }
      : { status: 500, body: `internal server error: ${reason}\n` };
  }

  get #checks(): ReadonlyMap<string, HealthCheck> {
    return this.#added.size > 0 ? this.#added : PING;
  }
}

async function run(check: HealthCheck): Promise<string | undefined> {
  try {
    return await check();
  } catch (error) {
    return messageOf(error);
  }
}
