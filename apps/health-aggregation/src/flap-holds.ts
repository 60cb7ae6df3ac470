import { serviceSubject, type HealthEvent } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { Publisher } from './publisher.ts';
import type { View } from './view.ts';

/** Lets a workload that flapped back in once it has been steady, or once its service has no other instance. */
export function endFlapHolds(term: Term, { events, heldByService, tallies }: View, publisher: Publisher): void {
  const waitOf = (event: HealthEvent | undefined): number | undefined =>
    event?.flapping?.heldUntil ? Math.max(1, Date.parse(event.flapping.heldUntil) - term.clock.now()) : undefined;
  const queue = new WorkQueue(term, 'flap-holds', async (key) => {
    await publisher.publish(key);
    return waitOf(events.get(key));
  });
  events.changes.on(term.scope, ({ key, previous, current }) => {
    const waitMs = waitOf(current);
    if (waitMs !== undefined) queue.addSoon(key, waitMs);
    const event = current ?? previous;
    if (heldByService.isEmpty || !event) return;
    const service = serviceSubject(event.namespace, event.service);
    if (tallies.of(service).traffic.roles.routable > 0) return;
    // One that has just been held may have counted on an instance that left in the same batch.
    if (previous?.routable) queue.addInSlices(heldByService.keys(service));
    else if (waitMs !== undefined) queue.add(key);
  });
  void inSlices(term.scope, heldByService.terms(), (service) => queue.addInSlices(heldByService.keys(service)));
}
