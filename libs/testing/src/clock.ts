import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '@muster/platform/runtime';
import { createClock } from '@sinonjs/fake-timers';
import { onCleanup } from './cleanup.ts';

/** Short enough that health-aggregation, which doubts a gap in its own listening, counts all of it. */
const STEP_MS = 250;

export interface FakeClock extends Clock {
  /** Runs the timers that come due, and the promises that they settle. It does not wait for I/O. */
  advance(ms: number): Promise<void>;
  /** Advances in small steps, and lets I/O go on between them. */
  runFor(ms: number): Promise<void>;
  /** The same, until `waiting` settles. What times out meanwhile does so about a hundred times sooner. */
  runUntil<T>(waiting: PromiseLike<T>): Promise<T>;
}

/** It stands still unless it is moved. With `isTicking` it also keeps pace with real time, as running services need. */
export function fakeClock({ now = Date.now(), isTicking = false } = {}): FakeClock {
  const timers = createClock(now);
  if (isTicking) {
    let tickedAt = performance.now();
    const ticker = setInterval(() => {
      const elapsed = Math.floor(performance.now() - tickedAt);
      tickedAt += elapsed;
      timers.tick(elapsed);
    }, 5);
    onCleanup(() => clearInterval(ticker));
  }
  const step = async (ms: number): Promise<void> => {
    timers.tick(ms);
    await sleep(2);
  };
  return {
    now: () => timers.now,
    monotonic: () => timers.now - now,
    after(ms, action) {
      const timer = timers.setTimeout(action, Math.min(ms, 2 ** 31 - 1));
      return () => timers.clearTimeout(timer);
    },
    every(ms, action) {
      const timer = timers.setInterval(action, ms);
      return () => timers.clearInterval(timer);
    },
    timeout(ms) {
      const controller = new AbortController();
      timers.setTimeout(() => controller.abort(new DOMException('The operation timed out', 'TimeoutError')), ms);
      return controller.signal;
    },
    // The ticker must not run inside an advance that yields, which would then set the time back.
    advance: isTicking ? step : (ms) => timers.tickAsync(ms).then(() => undefined),
    async runFor(ms) {
      for (let left = ms; left > 0; left -= STEP_MS) await step(Math.min(left, STEP_MS));
    },
    async runUntil(waiting) {
      const result = Promise.resolve(waiting);
      const settled = Promise.allSettled([result]);
      while (!(await Promise.race([settled, sleep(2, false)]))) timers.tick(STEP_MS);
      return result;
    },
  };
}
