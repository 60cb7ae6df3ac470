import { MusterError } from '@muster/model';
import { backoff } from './backoff.ts';
import { Deadlines } from './deadlines.ts';
import type { Context } from './host.ts';
import { logFailure } from './log.ts';
import type { Counter } from './metrics.ts';

/** Reads current state and is safe to repeat. It may return in how many milliseconds to run again. */
export type Reconcile = (key: string) => Promise<number | undefined> | Promise<void>;

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

/** Passes that need no I/O would otherwise keep the event loop from its timers and sockets. */
const PASSES_PER_TURN = 512;

/** A set that gives its keys back in the order in which they came. */
class Line extends Set<string> {
  #cursor = this.values();

  shift(): string | undefined {
    if (this.size === 0) return undefined;
    // A fresh iterator for each key would step over every deleted one before it.
    const key = this.#cursor.next().value;
    if (key !== undefined) this.delete(key);
    return key;
  }
}

/** Runs one pass for each key at a time, merges repeated requests, and retries a failed pass with back-off. */
export class WorkQueue {
  readonly #awaited = new Line();
  readonly #background = new Line();
  /** Maps to whether the key was added again during its pass. */
  readonly #running = new Map<string, boolean>();
  readonly #waiters = new Map<string, Waiter[]>();
  readonly #failures = new Map<string, number>();
  readonly #wakeUps: Deadlines;
  readonly #passes: Counter<'queue' | 'outcome'>;
  #passesThisTurn = 0;

  constructor(
    private readonly context: Context,
    private readonly name: string,
    private readonly reconcile: Reconcile,
    private readonly concurrency = 256,
  ) {
    const { lifetime, metrics } = context;
    this.#wakeUps = new Deadlines(lifetime, (key) => this.add(key));
    this.#passes = metrics.counter('queue_passes_total', 'Passes of a work queue', ['queue', 'outcome']);
    const depth = (): number => this.#awaited.size + this.#background.size;
    metrics.gauge(lifetime, 'queue_depth', 'Keys that wait in a work queue', depth, { queue: name });
    lifetime.defer(() => {
      for (const waiter of [...this.#waiters.values()].flat()) waiter.reject(this.#stopped());
    });
  }

  add(key: string): void {
    if (this.#running.has(key)) {
      this.#running.set(key, true);
    } else if (this.#waiters.has(key)) {
      this.#background.delete(key);
      this.#awaited.add(key);
    } else {
      this.#background.add(key);
    }
    this.#pump();
  }

  /** Adds the key after a delay, unless it is already due to be woken. Merges a burst into one pass. */
  addSoon(key: string, delayMs: number): void {
    if (!this.#wakeUps.has(key)) this.#wakeUps.set(key, performance.now() + delayMs);
  }

  /** Adds the key ahead of background work, and settles with the outcome of a pass that starts after this call. */
  run(key: string): Promise<void> {
    if (this.context.lifetime.isOver()) return Promise.reject(this.#stopped());
    return new Promise((resolve, reject) => {
      this.#waiters.set(key, [...(this.#waiters.get(key) ?? []), { resolve, reject }]);
      this.add(key);
    });
  }

  #pump(): void {
    while (this.#running.size < this.concurrency && this.#passesThisTurn < PASSES_PER_TURN) {
      const key = this.context.lifetime.isOver() ? undefined : (this.#awaited.shift() ?? this.#background.shift());
      if (key === undefined) return;
      if (this.#passesThisTurn++ === 0) setImmediate(() => this.#nextTurn());
      void this.#pass(key);
    }
  }

  #nextTurn(): void {
    this.#passesThisTurn = 0;
    this.#pump();
  }

  async #pass(key: string): Promise<void> {
    const waiters = this.#waiters.get(key) ?? [];
    this.#waiters.delete(key);
    this.#running.set(key, false);
    this.#wakeUps.set(key, undefined);
    let againInMs: number | undefined;
    try {
      // The caller of `add` finishes first, so a pass never sees its change half made.
      await Promise.resolve();
      againInMs = (await this.reconcile(key)) ?? undefined;
      this.#failures.delete(key);
      this.#passes.inc({ queue: this.name, outcome: 'done' });
      for (const waiter of waiters) waiter.resolve();
    } catch (error) {
      againInMs = this.#noteFailure(key, error);
      for (const waiter of waiters) waiter.reject(error);
    }
    if (againInMs !== undefined) this.#wakeUps.set(key, performance.now() + againInMs);
    const addedAgain = this.#running.get(key);
    this.#running.delete(key);
    if (addedAgain) this.add(key);
    else this.#pump();
  }

  #noteFailure(key: string, error: unknown): number {
    const failures = (this.#failures.get(key) ?? 0) + 1;
    // An outage fails every key at once; the first speaks for them all.
    const isNews = this.#failures.size === 0 || !(error instanceof MusterError);
    this.#failures.set(key, failures);
    this.#passes.inc({ queue: this.name, outcome: 'failed' });
    if (isNews && !this.context.lifetime.isOver()) {
      logFailure(this.context.log, error, 'a pass failed and will be tried again', { queue: this.name, key });
    }
    return backoff(failures, 50, 5000);
  }

  #stopped(): MusterError {
    return new MusterError('unavailable', `${this.context.name} is stopping or handing over; try again`);
  }
}
