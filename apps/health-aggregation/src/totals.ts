import type { Term } from '@muster/bus';
import { namesIn, serviceSubject, type ServiceHealth } from '@muster/contracts';
import { formatTime, isSame } from '@muster/model';
import { WorkQueue } from '@muster/runtime';
import type { Tally } from './tallies.ts';
import type { View } from './view.ts';

/** A burst of changes in a service costs one write. */
const MERGE_MS = 250;
/** At most 200 writes a second. In a storm across many services there would be as many as of the events themselves. */
const PACE = { writers: 4, pauseMs: 20 };

/** Keeps each service's totals, and the fleet's as metrics. */
export function keepTotals(term: Term, { events, totals, tallies }: View): void {
  const write = async (key: string): Promise<void> => {
    const sequence = totals.sequenceOf(key);
    await totals.update(key, (before) => nextTotals(key, tallies.of(key), before));
    if (totals.sequenceOf(key) !== sequence) await term.lifetime.sleep(PACE.pauseMs);
  };
  const queue = new WorkQueue(term, 'totals', write, PACE.writers);

  events.changes.on(term.lifetime, ({ previous, current = previous }) => {
    if (current?.service) queue.addSoon(serviceSubject(current.namespace, current.service), MERGE_MS);
  });
  // An earlier leader that wakes from a stall may write its old count over this one.
  totals.changes.on(term.lifetime, ({ key }) => queue.addSoon(key, MERGE_MS));
  for (const key of [...tallies.keys(), ...totals.keys()]) queue.addSoon(key, MERGE_MS);
  for (const state of Object.keys(tallies.fleet.states)) {
    term.metrics.gauge(term.lifetime, 'workloads', 'Workloads by state', () => tallies.fleet.states[state] ?? 0, {
      state,
    });
  }
}

function nextTotals(
  key: string,
  { total, routable, states }: Tally,
  before: ServiceHealth | undefined,
): ServiceHealth | undefined {
  if (before ? before.routable === routable && isSame(before.states, states) : total === 0) return before;
  const { namespace, name: service } = namesIn(key);
  const revision = (before?.revision ?? 0) + 1;
  return { namespace, service, revision, time: formatTime(Date.now()), total, routable, states: { ...states } };
}
