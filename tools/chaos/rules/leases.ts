// Who counts as alive.
import { SECOND } from '@muster/contracts/core';
import { entriesOf, type History } from '../history.ts';
import { deadlines } from './deadlines.ts';
import { downtime, outages } from './downtime.ts';
import { byWorkload, currentDuring, fleetEvents } from './events.ts';
import { trial, type Trial } from './rule.ts';

/** An agent's lease, and as long again for a takeover and for stalls, which count against no agent. */
const NOTICE_MS = 20 * SECOND;
/** For how long leases crawl after a NATS server has gone silent. */
const MOVING_MS = 30 * SECOND;

/** An agent loses its lease to no fault of a service or of a NATS server. Only the loss of the store excuses that. */
export function* theLivingStayKnown(history: History): Iterable<Trial> {
  for (const { kind, takes, target, at } of entriesOf(history, 'healed')) {
    const stopsListening =
      takes === 'service' ? target.startsWith('health-aggregation') : takes === 'nats' || takes === 'everything';
    if (stopsListening && kind !== 'lose-store') yield { at };
  }
  const wasUnreachable = downtime(history, ['unreachable']);
  const hadLostStore = (at: number): boolean => {
    const latest = history.findLast(
      (entry) => entry.at <= at && (entry.type === 'settled' || entry.type === 'store-lost'),
    );
    return latest?.type === 'store-lost';
  };
  for (const { state, previousState, workload, at } of fleetEvents(history)) {
    const isAlarm = state === 'unknown' && !['', 'unknown'].includes(previousState);
    if (isAlarm && !wasUnreachable(workload, at) && !hadLostStore(at))
      yield { at, breach: `${workload} was marked unknown` };
  }
}

export function* theDeadTurnUnknown(history: History, slackMs: number): Iterable<Trial> {
  const eventsOf = byWorkload(fleetEvents(history));
  const deadlineOf = deadlines(history, NOTICE_MS + slackMs, { service: 0, nats: MOVING_MS });
  for (const { workload, from, to } of outages(history, ['unreachable'])) {
    const deadline = deadlineOf(from);
    const end = Math.min(to, history.at(-1)?.at ?? 0);
    const states = currentDuring(eventsOf(workload), from, Math.min(end, deadline)).map(({ state }) => state);
    if (!states.includes('unknown') && !states.includes('removed') && end <= deadline) continue;
    const isNoticed = ['unknown', 'removed'].includes(states.at(-1) ?? '') || end <= deadline;
    yield trial(from, isNoticed, `${workload} was still ${states.at(-1)} after ${deadline - from} ms out of reach`);
  }
}
