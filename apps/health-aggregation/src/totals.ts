import { serviceSubject } from '@muster/contracts';
import { nextTotals } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { View } from './view.ts';

/** A burst of changes in a service costs one write. */
const MERGE_MS = 250;
/** At most 200 writes a second. In a storm across many services there would be as many as of the events themselves. */
const PACE = { writers: 4, pauseMs: 20 };

/** Keeps each service's totals, and the fleet's as metrics. */
export function keepTotals(term: Term, { events, totals, tallies }: View): void {
  const write = async (key: string): Promise<void> => {
    const sequence = totals.sequenceOf(key);
    await totals.update(key, (before) => nextTotals(key, tallies.of(key), before, term.clock.now()));
    if (totals.sequenceOf(key) !== sequence) await term.scope.sleep(PACE.pauseMs);
  };
  const queue = new WorkQueue(term, 'totals', write, PACE.writers);

  events.changes.on(term.scope, ({ previous, current = previous }) => {
    if (current?.service) queue.addSoon(serviceSubject(current.namespace, current.service), MERGE_MS);
  });
  // An earlier leader that wakes from a stall may write its old count over this one.
  totals.changes.on(term.scope, ({ key }) => queue.addSoon(key, MERGE_MS));
  for (const keys of [tallies.keys(), totals.keys()])
    void inSlices(term.scope, keys, (key) => queue.addSoon(key, MERGE_MS));
  for (const state of Object.keys(tallies.fleet.states)) {
    term.metrics.gauge(term.scope, 'workloads', 'Workloads by state', () => tallies.fleet.states[state] ?? 0, {
      state,
    });
  }
}
