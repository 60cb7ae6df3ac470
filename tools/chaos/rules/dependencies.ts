import { entriesOf, type History } from '../history.ts';
import { byWorkload, currentDuring, fleetEvents } from './events.ts';
import { DECISION_MS } from './repairs.ts';
import type { Trial } from './rule.ts';
import { serviceOutages } from './service-outages.ts';

/** It is put to the test by each target that is dead for long enough to be repaired while its dependency is down. */
export function* dependentsAreSpared(history: History): Iterable<Trial> {
  const eventsOf = byWorkload(fleetEvents(history));
  const repairs = new Map(entriesOf(history, 'repair').map((repair) => [repair.uid, repair]));
  for (const { policy, service } of entriesOf(history, 'dependency')) {
    const { targets = [] } = entriesOf(history, 'policy').find(({ name }) => name === policy) ?? {};
    for (const { from, to } of serviceOutages(history).filter((outage) => outage.service === service)) {
      const isWithin = (at: number): boolean => from + DECISION_MS <= at && at < to;
      for (const { started: at, ...repair } of repairs.values())
        if (repair.policy === policy && isWithin(at))
          yield { at, breach: `${policy} began a repair ${at - from} ms after ${service} went down` };
      for (const events of targets.map(eventsOf)) {
        const starts = currentDuring(events, from, to).map(({ at }) => Math.max(at, from));
        const staysDead = (at: number): boolean =>
          isWithin(at + 2 * DECISION_MS) &&
          currentDuring(events, at + 1, at + 2 * DECISION_MS).every(({ state }) => state === 'dead');
        const at = starts.find(staysDead);
        if (at !== undefined) yield { at };
      }
    }
  }
}
