import { setImmediate as nextTurn } from 'node:timers/promises';
import { MINUTE, MusterError } from '@muster/contracts/core';
import { QUERY_PARAMETERS, readQuery, type Target } from '@muster/domain/consul/api';
import { SecondaryIndex, type Context } from '@muster/platform/runtime';
import type { Fleet } from './fleet.ts';
import { Result } from './result.ts';

/** How long one answer may keep the others waiting. */
const SLICE_MS = 10;
/** Of the answers that are kept for which nobody waits. */
const IDLE = { results: 10_000, bytes: 128 * 2 ** 20 };
const MOST_RESULTS = 50_000;

const termOf = (namespace: string, by: string, name = '*'): string => `${namespace}/${by}/${name}`;

/** Keeps the answers that were asked for lately, and brings up to date those for which someone waits. */
export class Results {
  /** The one used longest ago comes first. */
  readonly #all = new Map<string, Result>();
  readonly #byPart = new SecondaryIndex<Result>(
    ({ namespace, query }) => [termOf(namespace, query.by, query.name)],
    (key) => this.#all.get(key),
  );
  readonly #refreshing = new Map<Result, Promise<void>>();
  #used = new Set<Result>();
  #addedBytes = 0;

  constructor(
    private readonly context: Context,
    private readonly fleet: Fleet,
  ) {
    const { scope, metrics } = context;
    fleet.changes.on(scope, ({ namespace, by, name }) => {
      for (const term of [termOf(namespace, by, name), termOf(namespace, by)])
        for (const result of this.#byPart.values(term)) this.#mark(result, name);
    });
    scope.every(MINUTE, () => {
      this.#evict((result) => !this.#used.has(result));
      this.#used = new Set();
    });
    const waiting = (): number => [...this.#all.values()].reduce((sum, { waiters }) => sum + waiters.size, 0);
    metrics.gauge(scope, 'consul_api_blocking_queries', 'Blocking queries that are waiting', waiting);
  }

  /** The present answer. */
  async get(namespace: string, { route, name, parameters }: Target): Promise<Result> {
    const key = JSON.stringify([namespace, route, name, QUERY_PARAMETERS.map((each) => parameters.getAll(each))]);
    const result =
      this.#all.get(key) ?? this.#add(key, new Result(this.fleet, namespace, readQuery(route, name, parameters)));
    this.#all.delete(key);
    this.#all.set(key, result);
    this.#used.add(result);
    const before = result.bytes;
    await (this.#refreshing.get(result) ?? this.#refresh(result));
    this.#addedBytes += result.bytes - before;
    return result;
  }

  wakeAll(): void {
    for (const { waiters } of this.#all.values()) for (const waiter of waiters) waiter.wake();
  }

  #add(key: string, result: Result): Result {
    this.#addedBytes += IDLE.bytes / IDLE.results;
    if (this.#addedBytes > IDLE.bytes / 4) this.#trim();
    if (this.#all.size >= MOST_RESULTS)
      throw new MusterError('unavailable', `${MOST_RESULTS} different queries are waiting here; add a replica`);
    this.#byPart.move(key, undefined, result);
    return result;
  }

  #trim(): void {
    const idle = [...this.#all.values()].filter(({ waiters }) => waiters.size === 0);
    let [count, bytes] = [idle.length, idle.reduce((sum, result) => sum + result.bytes, 0)];
    this.#addedBytes = 0;
    this.#evict((result) => {
      if (count <= IDLE.results && bytes <= IDLE.bytes) return false;
      [count, bytes] = [count - 1, bytes - result.bytes];
      return true;
    });
  }

  #evict(isSpare: (result: Result) => boolean): void {
    for (const [key, result] of this.#all) {
      if (result.waiters.size > 0 || this.#refreshing.has(result) || !isSpare(result)) continue;
      this.#all.delete(key);
      this.#used.delete(result);
      this.#byPart.move(key, result, undefined);
    }
  }

  #mark(result: Result, name: string): void {
    result.stale.add(name);
    // The rest of the batch comes first.
    if (result.waiters.size > 0 && !this.#refreshing.has(result)) void this.#continue(result);
  }

  #refresh(result: Result): Promise<void> | undefined {
    const { monotonic } = this.context.clock;
    const end = monotonic() + SLICE_MS;
    result.refresh(() => monotonic() < end);
    return result.stale.size === 0 ? undefined : this.#continue(result);
  }

  /** Each slice is longer than the last, so that it ends however fast the changes come. */
  #continue(result: Result): Promise<void> {
    const { clock, log } = this.context;
    const run = async (): Promise<void> => {
      try {
        for (let sliceMs = SLICE_MS; result.stale.size > 0; sliceMs++) {
          await nextTurn();
          const end = clock.monotonic() + sliceMs;
          result.refresh(() => clock.monotonic() < end);
        }
      } finally {
        this.#refreshing.delete(result);
      }
    };
    const running = run();
    running.catch((error: unknown) => log.error({ err: error }, 'cannot bring an answer up to date'));
    this.#refreshing.set(result, running);
    return running;
  }
}
