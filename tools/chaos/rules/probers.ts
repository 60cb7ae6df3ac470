import { entriesOf, type History } from '../history.ts';
import { downtime } from './downtime.ts';
import { fleetEvents } from './events.ts';
import { trial, type Trial } from './rule.ts';

/** It is put to the test whenever a location sees a workload fail, which one location always does of one that is well. */
export function* probersNeedQuorum(history: History): Iterable<Trial> {
  const probed = entriesOf(history, 'probed').flatMap(({ workloads }) => workloads);
  const wasBroken = downtime(history, ['broken']);
  for (const { workload, state, previousState, at } of fleetEvents(history)) {
    if (!probed.includes(workload) || state === previousState) continue;
    if (state === 'degraded') yield { at };
    if (state === 'unready') yield trial(at, wasBroken(workload, at), `${workload} was failed while it was well`);
  }
}
