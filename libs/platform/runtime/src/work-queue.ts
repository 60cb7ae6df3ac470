import { backoff, MusterError } from '@muster/contracts/core';
import { Deadlines } from './deadlines.ts';
import type { Context } from './host.ts';
import { logFailure } from './log.ts';
import type { Counter } from './metrics.ts';
import { PacedQueue } from './paced-queue.ts';
import { inSlices } from './slices.ts';

/** Reads current state and is safe to repeat. It may return in how many milliseconds to run again. */
export type Reconcile = (key: string) => Promise<number | undefined> | Promise<void>;

/** Runs one pass for each key at a time, merges repeated requests, and retries a failed pass with back-off. */
export class WorkQueue {
  readonly #queue: PacedQueue;
  readonly #job = { cost: 1, start: (key: string) => this.#pass(key) };
  /** Maps to whether the key was added again during its pass. */
  readonly #running = new Map<string, boolean>();
  readonly #failures = new Map<string, number>();
  readonly #wakeUps: Deadlines;
  readonly #passes: Counter<'queue' | 'outcome'>;

  constructor(
    private readonly context: Context,
    private readonly name: string,
    private readonly reconcile: Reconcile,
    concurrency = 128,
    /** For a pass that deals with many records: how many. Fewer such passes start in one turn of the event loop. */
    private readonly costOf?: (key: string) => number,
  ) {
    this.#wakeUps = new Deadlines(context.scope, (key) => this.add(key));
    this.#passes = context.metrics.counter('queue_passes_total', 'Passes of a work queue', ['queue', 'outcome']);
    this.#queue = new PacedQueue(context, name, concurrency);
  }

  add(key: string): void {
    if (this.#running.has(key)) this.#running.set(key, true);
    else this.#queue.put(key, this.costOf ? { ...this.#job, cost: this.costOf(key) } : this.#job);
  }

  /** For any number of keys, such as all of a table's. */
  addInSlices(keys: Iterable<string>): void {
    void inSlices(this.context.scope, keys, (key) => this.add(key));
  }

  /** Adds the key after a delay, or sooner if it is due to be woken anyway. Merges a burst into one pass. */
  addSoon(key: string, delayMs: number): void {
    this.#wakeUps.set(key, Math.min(this.#wakeUps.get(key) ?? Infinity, this.context.clock.monotonic() + delayMs));
  }

  /** Takes back an `addSoon`. */
  callOff(key: string): void {
    this.#wakeUps.set(key, undefined);
  }

  async #pass(key: string): Promise<void> {
    this.#running.set(key, false);
    // The caller of `add` finishes first, so a pass never sees its change half made.
    await Promise.resolve();
    this.#running.set(key, false);
    this.callOff(key);
    let againInMs: number | undefined;
    try {
      againInMs = (await this.reconcile(key)) ?? undefined;
      this.#failures.delete(key);
      this.#passes.inc({ queue: this.name, outcome: 'done' });
    } catch (error) {
      againInMs = this.#noteFailure(key, error);
    }
    if (againInMs !== undefined) this.addSoon(key, againInMs);
    const isAddedAgain = this.#running.get(key);
    this.#running.delete(key);
    if (isAddedAgain) this.add(key);
  }

  #noteFailure(key: string, error: unknown): number {
    const failures = (this.#failures.get(key) ?? 0) + 1;
    // An outage fails every key at once; the first speaks for them all.
    const isNews = this.#failures.size === 0 || !(error instanceof MusterError);
    this.#failures.set(key, failures);
    this.#passes.inc({ queue: this.name, outcome: 'failed' });
    if (isNews && !this.context.scope.isOver()) {
      logFailure(this.context.log, error, 'a pass failed and will be tried again', { queue: this.name, key });
    }
    return backoff(failures, 50, 5000);
  }
}
