import { kinds, serviceSubject, type HealthEvent } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { mayBeOutlived } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';
import { Deadlines, inSlices, SecondaryIndex, WorkQueue } from '@muster/platform/runtime';
import type { AgentLeases } from './leases.ts';
import type { Publisher } from './publisher.ts';
import type { View } from './view.ts';

/** In place of a lease, for an instance that has no agent. */
const TOGETHER_MS = 10 * SECOND;

const serviceOf = ({ namespace, service }: HealthEvent): string => serviceSubject(namespace, service);

/**
 * Keeps failing open to the instances that were lost together with the last routable one. An instance is outlived once
 * it has been lost for a whole lease and another is routable. That is stored, so it holds when the other is gone.
 */
export function markOutlived(term: Term, view: View, leases: AgentLeases, publisher: Publisher): void {
  const { events, tallies } = view;
  /** By service: the keys of those that have been lost for a lease. */
  const overdue = new SecondaryIndex<HealthEvent>(
    (event) => [serviceOf(event)],
    (key) => events.get(key),
  );
  const hasRoutable = (service: string): boolean => tallies.of(service).traffic.roles.routable > 0;
  const isDue = (key: string, event: HealthEvent): boolean =>
    overdue.keys(serviceOf(event)).has(key) && hasRoutable(serviceOf(event));

  const marks = new WorkQueue(term, 'outlived', (key) => publisher.markOutlived(key, (event) => isDue(key, event)));
  const services = new WorkQueue(term, 'outlived-services', (service) =>
    inSlices(term.scope, overdue.keys(service), (key) => marks.add(key)),
  );
  const takeOverdue = (key: string): void => {
    overdue.move(key, undefined, events.get(key));
    marks.add(key);
  };
  const deadlines = new Deadlines(term.scope, takeOverdue, leases.now);
  const startWait = (key: string, { namespace, agent }: HealthEvent): void =>
    deadlines.set(key, leases.now() + (leases.get(kinds.Agent.key(namespace, agent))?.leaseMs ?? TOGETHER_MS));

  events.changes.on(term.scope, ({ key, previous, current }) => {
    const wasWaiting = previous !== undefined && mayBeOutlived(previous);
    if (current && mayBeOutlived(current)) {
      if (!wasWaiting) startWait(key, current);
    } else if (wasWaiting) {
      deadlines.set(key, undefined);
      overdue.move(key, previous, undefined);
    }
    if (current?.routable && !overdue.isEmpty && overdue.keys(serviceOf(current)).size > 0)
      services.add(serviceOf(current));
  });
  void inSlices(term.scope, view.mayBeOutlived(), (key) => {
    const event = events.get(key);
    if (event) startWait(key, event);
  });
}
