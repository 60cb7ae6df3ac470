// What subscribers get.
import { isDeepStrictEqual } from 'node:util';
import type { HealthEvent } from '@muster/contracts';
import { entriesOf, type History } from '../history.ts';
import { byWorkload, cutHistories, dueTimes, idOf, sameStore, timeOf, titleOf } from './events.ts';
import { trial, type Trial } from './rule.ts';

export function* revisionsComeInOrder(history: History): Iterable<Trial> {
  const mayBeCut = cutHistories(history);
  const seen = new Map<string, Map<string, number>>();
  /** What each durable subscriber got in its latest batch, which may yet be given out again. */
  const batches = new Map<string, { batch: string; ids: Set<string> }>();
  for (const entry of history) {
    if (entry.type === 'reset') seen.delete(entry.subscriber);
    if (entry.type !== 'event') continue;
    const { subscriber, isDurable, gap, event, at, batch } = entry;
    if (batch !== undefined && batches.get(subscriber)?.batch !== batch)
      batches.set(subscriber, { batch, ids: new Set() });
    const inBatch = batches.get(subscriber)?.ids;
    const isRepeat = batch === undefined && inBatch?.has(idOf(event)) === true;
    if (batch !== undefined) inBatch?.add(idOf(event));
    const revisions = seen.get(subscriber) ?? new Map<string, number>();
    const before = revisions.get(event.uid);
    seen.set(subscriber, revisions.set(event.uid, event.revision));
    const got = `${subscriber} got ${titleOf(event)} after ${before ?? 'none'}`;
    if (gap && !mayBeCut(event, at)) yield { at, breach: `${got}, flagged as a gap where no history was cut` };
    else if (before !== undefined) {
      const step = event.revision - before;
      yield trial(at, step === 1 || (step > 1 && gap) || (step === 0 && isDurable) || (step < 0 && isRepeat), got);
    }
  }
}

export function* deliveriesAreStored(history: History): Iterable<Trial> {
  const events = entriesOf(history, 'stored').map(({ event }) => event);
  const [stored, storedOf] = [new Map(events.map((event) => [idOf(event), event])), byWorkload(events)];
  const [isDue, mayBeCut] = [dueTimes(history), cutHistories(history)];
  for (const { subscriber, event, at } of entriesOf(history, 'event')) {
    const got = `${subscriber} got ${titleOf(event)}`;
    const original = stored.get(idOf(event));
    if (original) {
      const fields = Object.keys(event) as (keyof HealthEvent)[];
      const differing = fields.filter((field) => !isDeepStrictEqual(event[field], original[field]));
      yield trial(at, differing.length === 0, `${got}, which is stored with another ${differing.join(', ')}`);
    } else if (isDue(timeOf(event))) {
      const next = storedOf(event.workload).find((other) => timeOf(other) >= timeOf(event));
      if (!next || !mayBeCut(next, Infinity)) yield { at, breach: `${got}, which is not stored` };
    }
  }
}

export function* storedEventsAreDelivered(history: History): Iterable<Trial> {
  const [isDue, isSameStore] = [dueTimes(history), sameStore(history)];
  const [stored, starts] = [entriesOf(history, 'stored'), entriesOf(history, 'synced')];
  for (const name of new Set(starts.map(({ subscriber }) => subscriber))) {
    const own = starts.filter(({ subscriber }) => subscriber === name);
    const deliveries = entriesOf(history, 'event').filter(({ subscriber }) => subscriber === name);
    const delivered = new Set(deliveries.map(({ event }) => idOf(event)));
    const gapsOf = byWorkload(deliveries.filter(({ gap }) => gap).map(({ event }) => event));
    for (const { event } of stored) {
      const at = timeOf(event);
      const isOwed = own.some(
        (start) => start.at < at && isSameStore(start.at, at) && (start.service ?? event.service) === event.service,
      );
      if (!isOwed || !isDue(at) || gapsOf(event.workload).some((flagged) => timeOf(flagged) >= at)) continue;
      yield trial(at, delivered.has(idOf(event)), `${name} never got ${titleOf(event)}`);
    }
  }
}

/** A subscriber that starts over has lost its place, which only the loss of the store excuses. */
export function* placesAreKept(history: History): Iterable<Trial> {
  const [begun, returned] = [new Set<string>(), new Set<string>()];
  let isExcused = false;
  for (const entry of history) {
    if (entry.type === 'store-lost' || entry.type === 'settled') isExcused = entry.type === 'store-lost';
    if (entry.type === 'reconnected') returned.add(entry.subscriber);
    if (entry.type !== 'event' && entry.type !== 'reset') continue;
    const { type, subscriber, at } = entry;
    const hasReturned = returned.delete(subscriber);
    if (type === 'event') begun.add(subscriber);
    if (type === 'event' && hasReturned) yield { at };
    if (type === 'reset' && begun.has(subscriber) && !isExcused)
      yield { at, breach: `${subscriber} had to start over` };
  }
}
