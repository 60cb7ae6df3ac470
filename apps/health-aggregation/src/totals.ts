import { nextTotals } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { JournalWriter } from '@muster/platform/store';
import type { View } from './view.ts';

/** A burst of changes in a service costs one write. */
const MERGE_MS = 250;
/** At most 200 writes a second. In a storm across many services there would be as many as of the events themselves. */
const PACE = { writers: 4, pauseMs: 20 };

/** Keeps each service's totals, and the fleet's as metrics. */
export function keepTotals(term: Term, { totals, tallies }: View, journal: JournalWriter): void {
  const write = async (key: string): Promise<void> => {
    const sequence = totals.sequenceOf(key);
    await journal.update(totals, key, (before) => nextTotals(key, tallies.take(key), before, term.clock.now()));
    if (totals.sequenceOf(key) !== sequence) await term.scope.sleep(PACE.pauseMs);
  };
  const queue = new WorkQueue(term, 'totals', write, PACE.writers);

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
