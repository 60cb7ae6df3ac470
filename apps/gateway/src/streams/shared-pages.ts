import { SECOND } from '@muster/contracts/core';
import pLimit from 'p-limit';
import type { HealthView } from '../views/health.ts';
import type { Replay, ReplayedPage } from './replay.ts';

/** Changes come over the same connection, and would wait behind more. */
const READS_AT_ONCE = 8;
const KEPT_MS = SECOND;
const MOST_PER_FILTER = 8;
/** A shorter page is not worth its place. */
const FEWEST_FRAMES = 32;

/** It holds the changes after `start`, up to `end` once it has been read. */
type Shared = { readonly start: number; end: number; readonly page: Promise<ReplayedPage> };

/** Watchers with the same filter that resume together, as when their gateway has died, share what is read for the first. */
export class SharedPages {
  readonly #byFilter = new Map<string, readonly Shared[]>();
  readonly #limit = pLimit(READS_AT_ONCE);

  constructor(private readonly health: HealthView) {}

  /** The page may begin before the position. If it was still being read, it may end before it too. */
  after(position: number, replay: Replay): Promise<ReplayedPage> {
    const { watch, clock } = this.health;
    const key = JSON.stringify([watch.epoch, replay.filter]);
    const others = this.#byFilter.get(key) ?? [];
    const known = others.find(({ start, end }) => start <= position && position < end);
    if (known) return known.page;

    const shared = { start: position, end: Infinity, page: this.#limit(() => replay.pageAfter(position)) };
    this.#byFilter.set(key, [...others, shared].slice(-MOST_PER_FILTER));
    const forget = this.#forget.bind(this, key, position);
    shared.page.then(({ frames, end }) => {
      shared.end = end;
      if (frames.length < FEWEST_FRAMES) forget();
      else clock.after(KEPT_MS, forget);
    }, forget);
    return shared.page;
  }

  #forget(key: string, position: number): void {
    const rest = this.#byFilter.get(key)?.filter(({ start }) => start !== position) ?? [];
    if (rest.length > 0) this.#byFilter.set(key, rest);
    else this.#byFilter.delete(key);
  }
}
