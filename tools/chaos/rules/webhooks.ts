import { entriesOf, FLEET_NAMESPACE, type History } from '../history.ts';
import { agreementOf } from './agreement.ts';
import { dueTimes, idOf, sameStore, timeOf, titleOf } from './events.ts';
import { trial, type Trial } from './rule.ts';

/** A new leader may repeat any number of events, so the order is that of each one's first arrival. */
export function* webhooksGetEachEvent(history: History, slackMs: number): Iterable<Trial> {
  const [arrived, latest] = [new Set<string>(), new Map<string, number>()];
  for (const { event, at } of entriesOf(history, 'posted')) {
    if (arrived.has(idOf(event))) continue;
    arrived.add(idOf(event));
    const before = latest.get(event.uid) ?? 0;
    if (event.revision < before) yield { at, breach: `the Webhook got ${titleOf(event)} after ${before}` };
    latest.set(event.uid, event.revision);
  }
  const [isDue, isSameStore, starts] = [dueTimes(history), sameStore(history), entriesOf(history, 'hooked')];
  for (const { event } of entriesOf(history, 'stored')) {
    const at = timeOf(event);
    const isOwed =
      event.namespace === FLEET_NAMESPACE && starts.some((start) => start.at < at && isSameStore(start.at, at));
    if (isOwed && isDue(at)) yield trial(at, arrived.has(idOf(event)), `the Webhook never got ${titleOf(event)}`);
  }
  yield* [...agreementOf('webhook')(history, slackMs)].filter(({ breach }) => breach !== undefined);
}
