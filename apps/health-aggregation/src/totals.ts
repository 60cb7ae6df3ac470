import type { Term } from '@muster/bus';
import { namesIn, serviceSubject, type HealthEvent, type ServiceHealth } from '@muster/contracts';
import { formatTime, isSame, STATES } from '@muster/model';
import { WorkQueue } from '@muster/runtime';
import type { View } from './view.ts';

/** A burst of changes in a service costs one write. */
const MERGE_MS = 250;
/** So few that totals take little of the store's time while it is busy with the events themselves. */
const WRITES_IN_FLIGHT = 8;

class Tally {
  total = 0;
  routable = 0;
  readonly states = Object.fromEntries(STATES.filter((state) => state !== 'removed').map((state) => [state, 0]));

  add({ state, routable }: HealthEvent, amount: 1 | -1): void {
    this.total += amount;
    this.routable += routable ? amount : 0;
    this.states[state] = (this.states[state] ?? 0) + amount;
  }
}

/** Keeps each service's totals, and the fleet's as metrics. */
export function keepTotals(term: Term, { events, totals }: View): void {
  const fleet = new Tally();
  const services = new Map<string, Tally>();
  const write = async (key: string): Promise<void> => {
    await totals.update(key, (before) => nextTotals(key, services.get(key) ?? new Tally(), before));
  };
  const queue = new WorkQueue(term, 'totals', write, WRITES_IN_FLIGHT);

  const count = (event: HealthEvent, amount: 1 | -1): void => {
    fleet.add(event, amount);
    if (event.service === '') return;
    const key = serviceSubject(event.namespace, event.service);
    const tally = services.get(key) ?? new Tally();
    tally.add(event, amount);
    if (tally.total > 0) services.set(key, tally);
    else services.delete(key);
    queue.addSoon(key, MERGE_MS);
  };
  events.changes.on(term.lifetime, ({ previous, current }) => {
    if (current) count(current, 1);
    if (previous) count(previous, -1);
  });
  // An earlier leader that wakes from a stall may write its old count over this one.
  totals.changes.on(term.lifetime, ({ key }) => queue.addSoon(key, MERGE_MS));
  for (const event of events.values()) count(event, 1);
  for (const key of totals.keys()) queue.addSoon(key, MERGE_MS);
  for (const state of Object.keys(fleet.states)) {
    term.metrics.gauge(term.lifetime, 'workloads', 'Workloads by state', () => fleet.states[state] ?? 0, { state });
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
