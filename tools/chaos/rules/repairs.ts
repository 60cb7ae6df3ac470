// What is done to workloads.
import { SECOND } from '@muster/contracts/core';
import { entriesOf, type Entry, type History } from '../history.ts';
import { downtime } from './downtime.ts';
import { fleetEvents, isTakenForDead, sameStore, type Dated } from './events.ts';
import { trial, type Trial } from './rule.ts';

/** A budget counts as shut once it has been for this long, since a repair is stored a moment after it is decided. */
export const DECISION_MS = SECOND;

type Policy = Entry & {
  readonly type: 'policy';
  readonly repairs: readonly (Entry & { type: 'repair' })[];
  /** Of its targets. */
  readonly events: readonly Dated[];
  /** The fewest targets that were down at any moment of a span. */
  readonly fewestDown: (from: number, to: number) => number;
};

function policiesIn(history: History): Policy[] {
  const isSameStore = sameStore(history);
  const repairs = [...new Map(entriesOf(history, 'repair').map((repair) => [repair.uid, repair])).values()];
  const all = fleetEvents(history);
  return entriesOf(history, 'policy').map((policy) => {
    const events = all.filter(({ workload }) => policy.targets.includes(workload));
    // What its peers say of a host counts for traffic only.
    const downAt = (time: number): number => {
      const known = events.filter(({ at }) => at <= time && isSameStore(at, time));
      const states = new Map(
        known.map((event) => [event.workload, isTakenForDead(event) ? event.lastReportedState : event.state]),
      );
      return [...states.values()].filter((state) => state === 'dead' || state === 'unknown').length;
    };
    const fewestDown = (from: number, to: number): number =>
      Math.min(downAt(from), ...events.filter(({ at }) => from < at && at <= to).map(({ at }) => downAt(at)));
    return { ...policy, events, fewestDown, repairs: repairs.filter((repair) => repair.policy === policy.name) };
  });
}

export function* theLivingAreSpared(history: History): Iterable<Trial> {
  const wasUnreachable = downtime(history, ['unreachable']);
  for (const { state, workload, at } of fleetEvents(history)) {
    if (state === 'removed') yield trial(at, wasUnreachable(workload, at), `${workload} was deleted`);
  }
  const wasDown = downtime(history, ['unreachable', 'broken']);
  for (const { by, workload, at } of entriesOf(history, 'step')) {
    yield trial(at, wasDown(workload, at), `${workload} was repaired, by ${by}`);
  }
}

/** It is put to the test when a target dies while the budget is shut. */
export function* budgetsHold(history: History): Iterable<Trial> {
  for (const { name, maxUnhealthy, repairs, events, fewestDown } of policiesIn(history)) {
    for (const { state, previousState, at } of events) {
      const hasDied = state === 'dead' && previousState !== 'dead';
      if (hasDied && fewestDown(at - DECISION_MS, at + DECISION_MS) > maxUnhealthy) yield { at };
    }
    for (const { started: at } of repairs) {
      const down = fewestDown(at - DECISION_MS, at);
      if (down > maxUnhealthy) yield { at, breach: `${name} began a repair with ${down} down, of ${maxUnhealthy}` };
    }
  }
}

/** It is put to the test when a repair takes the last place, and more targets are down than there are places. */
export function* inFlightLimitsHold(history: History): Iterable<Trial> {
  const isSameStore = sameStore(history);
  for (const { name, maxInFlight, repairs, fewestDown } of policiesIn(history)) {
    for (const { started: at } of repairs) {
      const { length } = repairs.filter(
        ({ started, ended }) => started <= at && at < (ended ?? Infinity) && isSameStore(started, at),
      );
      if (length > maxInFlight) yield { at, breach: `${name} has ${length} repairs in flight, of ${maxInFlight}` };
      else if (length === maxInFlight && fewestDown(at + DECISION_MS, at + DECISION_MS) > maxInFlight) yield { at };
    }
  }
}

export function* actionsRunOnce(history: History): Iterable<Trial> {
  const ids = new Set<string>();
  for (const { by, id, workload, at } of entriesOf(history, 'step')) {
    if (by !== 'action') continue;
    yield trial(at, !ids.has(id), `${id} ran again on ${workload}`);
    ids.add(id);
  }
}
