import { apiCalls, progressSubject, type RefusedEvent, type WebhookOrder } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import type { Round } from './dispatch.ts';

/** Answers what an admin asks of a Webhook's delivery. `rounds` are by the keys of their progress records. */
export function serveRequests(term: Term, rounds: ReadonlyMap<string, Round>): void {
  function roundOf({ namespace, name }: WebhookOrder): Round {
    const round = rounds.get(progressSubject(namespace, name));
    if (round) return round;
    throw new MusterError('unavailable', `the notifier has not taken up the Webhook ${namespace}/${name}; try again`);
  }

  function eventsOf(order: WebhookOrder): RefusedEvent[] {
    const events = roundOf(order)
      .setAside.list()
      .filter(({ id }) => order.event === '' || id === order.event);
    if (order.event === '' || events.length > 0) return events;
    const cure = `"muster webhook refused ${order.name} -n ${order.namespace}" lists those that are`;
    throw new MusterError('not-found', `no event ${order.event} is set aside; ${cure}`);
  }

  term.handle(apiCalls.enableWebhook, (order) => ({ count: Number(roundOf(order).receiver.enable()) }));
  term.handle(apiCalls.resendEvents, async (order) => {
    const events = eventsOf(order);
    await roundOf(order).setAside.markForResending(events);
    return { count: events.length };
  });
  term.handle(apiCalls.discardEvents, async (order) => {
    const { setAside } = roundOf(order);
    return { count: (await Promise.all(eventsOf(order).map((event) => setAside.discard(event)))).length };
  });
}
