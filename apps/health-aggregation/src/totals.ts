import { nextTotals } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { JournalWriter } from '@muster/platform/store';
import pLimit from 'p-limit';
import type { View } from './view.ts';

/** A burst of changes in a service costs one write. */
const MERGE_MS = 250;
/** So many events in so long. In a storm across many services there would be as many totals as events. */
const STORM = { events: 200, ms: 100 };
/** Between two writes while a storm lasts. */
const PAUSE_MS = 5;
const WRITES_AT_ONCE = 256;

/** Keeps each service's totals, and the fleet's as metrics. */
export function keepTotals(term: Term, { events, totals, tallies }: View, journal: JournalWriter): void {
  const { monotonic } = term.clock;
  let [counted, countedSince, stormEndsAt] = [0, -Infinity, -Infinity];
  events.changes.on(term.scope, () => {
    if (++counted < STORM.events) return;
    const now = monotonic();
    if (now - countedSince < STORM.ms) stormEndsAt = now + STORM.ms;
    [counted, countedSince] = [0, now];
  });
  const oneAtATime = pLimit(1);
  const write = async (key: string): Promise<void> => {
    await oneAtATime(() => (monotonic() < stormEndsAt ? term.scope.sleep(PAUSE_MS) : undefined));
    await journal.update(totals, key, (before) => nextTotals(key, tallies.take(key), before, term.clock.now()));
  };
  const queue = new WorkQueue(term, 'totals', write, WRITES_AT_ONCE);

  tallies.onNews = (key) => queue.addSoon(key, MERGE_MS);
  // An earlier leader's last write may come after this one has counted.
  totals.changes.on(term.scope, ({ key, isOwn }) => isOwn || queue.addSoon(key, MERGE_MS));
  for (const keys of [tallies.keys(), totals.keys()])
    void inSlices(term.scope, keys, (key) => queue.addSoon(key, MERGE_MS));
  for (const state of Object.keys(tallies.fleet.states)) {
    term.metrics.gauge(term.scope, 'workloads', 'Workloads by state', () => tallies.fleet.states[state] ?? 0, {
      state,
    });
  }
}
