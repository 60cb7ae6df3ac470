// What is stored.
import { entriesOf, FLEET_NAMESPACE, type History } from '../history.ts';
import { byWorkload, currentDuring, cutHistories, dueTimes, timeOf, titleOf } from './events.ts';
import { trial, type Trial } from './rule.ts';

export function* writesSurvive(history: History): Iterable<Trial> {
  /** What each key may hold. A key that is not here may hold anything. */
  const allowed = new Map<string, (string | null)[]>();
  for (const entry of history) {
    if (entry.type === 'store-lost') allowed.clear();
    if (entry.type === 'write' && entry.acknowledged) allowed.set(entry.key, [entry.value]);
    if (entry.type === 'write' && !entry.acknowledged) allowed.get(entry.key)?.push(entry.value);
    if (entry.type !== 'read') continue;
    for (const [key, values] of allowed) {
      const found = entry.values[key] ?? null;
      yield trial(entry.at, values.includes(found), `${key} holds ${found}, and ${values[0]} was acknowledged`);
      allowed.set(key, [found]);
    }
  }
}

/** An event that was made after the acknowledgement does not count: it shows only that the agent sent its results again. */
export function* reportsSurvive(history: History): Iterable<Trial> {
  const stored = entriesOf(history, 'stored').map(({ event }) => ({ ...event, at: timeOf(event) }));
  const eventsOf = byWorkload(stored.filter(({ namespace }) => namespace === FLEET_NAMESPACE));
  const [isDue, mayBeCut] = [dueTimes(history), cutHistories(history)];
  for (const { workload, state, sentAt, at } of entriesOf(history, 'report')) {
    if (!isDue(sentAt) || !isDue(at)) continue;
    const events = eventsOf(workload);
    const isStored = currentDuring(events, sentAt, at).some(({ lastReportedState }) => lastReportedState === state);
    const next = events.findIndex((event) => event.at > at);
    const [before, after] = [events[next - 1], events[next]];
    if (after && after.revision > (before?.revision ?? 0) + 1 && mayBeCut(after, Infinity)) continue;
    yield trial(at, isStored, `${workload} was acknowledged as ${state}, and no stored event had it so by then`);
  }
}

export function* revisionsAreStoredOnce(history: History): Iterable<Trial> {
  const mayBeCut = cutHistories(history);
  const latest = new Map<string, number>();
  for (const entry of history) {
    if (entry.type === 'store-lost') latest.clear();
    if (entry.type !== 'stored') continue;
    const { event, sequence, at } = entry;
    const before = latest.get(event.uid) ?? 0;
    const isNext = event.revision === before + 1 || (event.revision > before && mayBeCut(event, at));
    yield trial(timeOf(event), isNext, `${titleOf(event)} is stored after ${before}, at sequence ${sequence}`);
    latest.set(event.uid, event.revision);
  }
}
