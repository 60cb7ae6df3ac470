import { LONGEST_TIMER_MS } from '@muster/contracts/core';

/** One wake-up on the clock of `performance.now()`. It never rings early, which a bare timer can. */
export class Alarm {
  #timer: NodeJS.Timeout | undefined;

  /** Replaces the pending wake-up. */
  set(at: number, ring: () => void): void {
    this.clear();
    const delay = Math.min(Math.max(Math.ceil(at - performance.now()), 0), LONGEST_TIMER_MS);
    this.#timer = setTimeout(() => (performance.now() < at ? this.set(at, ring) : ring()), delay);
  }

  clear(): void {
    clearTimeout(this.#timer);
  }
}
