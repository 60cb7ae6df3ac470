import { setImmediate as nextTurn } from 'node:timers/promises';
import { systemClock } from './clock.ts';
import type { Scope } from './scope.ts';

const SLICE_MS = 10;

/**
 * Goes through any number of items until the scope ends, and lets timers and sockets have their turn in between, so
 * that a leader keeps its lease. The first slice runs at once. The items may be a live view of a map or a set.
 */
export async function inSlices<T>(scope: Scope, items: Iterable<T>, action: (item: T) => void): Promise<void> {
  let pauseAt = systemClock.monotonic() + SLICE_MS;
  for (const item of items) {
    action(item);
    if (systemClock.monotonic() < pauseAt) continue;
    await nextTurn();
    if (scope.isOver()) return;
    pauseAt = systemClock.monotonic() + SLICE_MS;
  }
}

const CALLERS_PER_TURN = 16;
const callers: (() => void)[] = [];

function admitCallers(): void {
  for (const admit of callers.splice(0, CALLERS_PER_TURN)) admit();
  if (callers.length > 0) setImmediate(admitCallers);
}

/** Lets a few callers go on in each turn of the event loop, so that no crowd of them keeps timers and sockets waiting. */
export const takeTurn = (): Promise<void> =>
  new Promise((resolve) => {
    if (callers.push(resolve) === 1) setImmediate(admitCallers);
  });
