import type { CancelTimer, Clock } from '@muster/platform/runtime';
import { Alarm } from './alarm.ts';

/** A timer that rings later than this shows that this process was stalled. */
export const STALL_MS = 50;
const LONGEST_STEP_MS = 250;
/** An agent that is always behind must still find a target that hangs. */
const MOST_STALLS = 20;

/**
 * Rings once this process has been running for `ms`. The time is counted in steps, and a step with a stall in it is
 * taken again: meanwhile the request may have been unsent, or its answer unread.
 */
export function afterRunningFor(clock: Clock, ms: number, ring: () => void): CancelTimer {
  const alarm = new Alarm(clock);
  const stepMs = Math.min(Math.ceil(ms / 10), LONGEST_STEP_MS);
  let leftMs = ms;
  let stalls = 0;
  function step(): void {
    const length = Math.min(stepMs, leftMs);
    const at = clock.monotonic() + length;
    alarm.set(at, () => {
      if (clock.monotonic() - at <= STALL_MS || ++stalls > MOST_STALLS) leftMs -= length;
      if (leftMs > 0) step();
      else ring();
    });
  }
  step();
  return () => alarm.clear();
}
