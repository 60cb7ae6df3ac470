import { LONGEST_TIMER_MS } from '@muster/contracts/core';

export type CancelTimer = () => void;

/** The time and timers. Code takes them from its scope or context, so that a test can move them. */
export interface Clock {
  /** Milliseconds since 1970. It jumps when the machine's time is set. */
  readonly now: () => number;
  /** Milliseconds that only go forward, for measuring how long something takes. */
  readonly monotonic: () => number;
  /** A delay that is too long for a timer is cut to the longest, about 25 days. */
  readonly after: (ms: number, action: () => void) => CancelTimer;
  readonly every: (ms: number, action: () => void) => CancelTimer;
  /** As `AbortSignal.timeout`. */
  readonly timeout: (ms: number) => AbortSignal;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
  every(ms, action) {
    const timer = setInterval(action, ms);
    return () => clearInterval(timer);
  },
  timeout: (ms) => AbortSignal.timeout(ms),
};
