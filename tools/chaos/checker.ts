import { SECOND } from '@muster/contracts/core';
import { entriesOf, type Entry, type History, type SeenEvent } from './history.ts';

const SETTLE_MS = 15 * SECOND;
/** How long after a workload's return a decision from before may still arrive: an agent needs time to reconnect. */
const RETURN_MS = 8 * SECOND;
/** A budget counts as shut once it has been for this long, since a repair is stored a moment after it is decided. */
const DECISION_MS = SECOND;
/** Where the workloads of agents live. */
export const FLEET_NAMESPACE = 'default';

export interface Violation {
  readonly promise: string;
  readonly at: number;
  readonly detail: string;
}

type Rule = (history: History) => Iterable<readonly [at: number, detail: string]>;

function* lostWrites(history: History): ReturnType<Rule> {
  /** What each key may hold. A key that is not here may hold anything. */
  const allowed = new Map<string, (string | null)[]>();
  for (const entry of history) {
    if (entry.type === 'store-lost') allowed.clear();
    if (entry.type === 'write' && entry.acknowledged) allowed.set(entry.key, [entry.value]);
    if (entry.type === 'write' && !entry.acknowledged) allowed.get(entry.key)?.push(entry.value);
    if (entry.type !== 'read') continue;
    for (const [key, values] of allowed) {
      const found = entry.values[key] ?? null;
      if (!values.includes(found)) yield [entry.at, `${key} holds ${found}, and ${values[0]} was acknowledged`];
      allowed.set(key, [found]);
    }
  }
}

function* disorder(history: History): ReturnType<Rule> {
  const seen = new Map<string, Map<string, number>>();
  for (const entry of history) {
    if (entry.type === 'reset') seen.delete(entry.subscriber);
    if (entry.type !== 'event') continue;
    const { subscriber, isDurable, event, at } = entry;
    const revisions = seen.get(subscriber) ?? new Map<string, number>();
    const step = event.revision - (revisions.get(event.uid) ?? event.revision - 1);
    const isInOrder = step === 1 || (step > 1 && event.gap) || (step === 0 && isDurable);
    if (!isInOrder) yield [at, `${subscriber} got ${event.workload} ${event.revision} after ${event.revision - step}`];
    seen.set(subscriber, revisions.set(event.uid, event.revision));
  }
}

/** A subscriber that starts over has lost its place, which only the loss of the store excuses. */
function* lostPlaces(history: History): ReturnType<Rule> {
  const begun = new Set<string>();
  let isExcused = false;
  for (const entry of history) {
    if (entry.type === 'store-lost' || entry.type === 'settled') isExcused = entry.type === 'store-lost';
    if (entry.type === 'event') begun.add(entry.subscriber);
    if (entry.type === 'reset' && begun.has(entry.subscriber) && !isExcused)
      yield [entry.at, `${entry.subscriber} had to start over`];
  }
}

/** Each event of the fleet once, in the order stored. */
function fleetEvents(history: History): (SeenEvent & { at: number })[] {
  const events = entriesOf(history, 'event')
    .filter(({ event }) => event.namespace === FLEET_NAMESPACE)
    .map(({ event }) => [`${event.uid} ${event.revision}`, { ...event, at: Date.parse(event.time) }] as const);
  return [...new Map(events).values()].sort((a, b) => a.at - b.at || a.revision - b.revision);
}

/** Says whether a workload was down for one of these causes at a time, or just before. */
function downtime(history: History, causes: readonly string[]): (workload: string, at: number) => boolean {
  const spans = new Map<string, { cause: string; from: number; to: number }[]>();
  for (const entry of history) {
    if ((entry.type !== 'down' && entry.type !== 'up') || !causes.includes(entry.cause)) continue;
    for (const workload of entry.workloads) {
      const own = spans.get(workload) ?? [];
      if (entry.type === 'down') spans.set(workload, [...own, { cause: entry.cause, from: entry.at, to: Infinity }]);
      else for (const span of own) if (span.cause === entry.cause) span.to = Math.min(span.to, entry.at);
    }
  }
  return (workload, at) => spans.get(workload)?.some(({ from, to }) => from <= at && at <= to + RETURN_MS) ?? false;
}

function* harmToTheLiving(history: History): ReturnType<Rule> {
  const wasUnreachable = downtime(history, ['unreachable']);
  for (const { state, workload, at } of fleetEvents(history)) {
    if (state === 'removed' && !wasUnreachable(workload, at)) yield [at, `${workload} was deleted`];
  }
  const wasDown = downtime(history, ['unreachable', 'broken']);
  for (const { by, workload, at } of entriesOf(history, 'step')) {
    if (!wasDown(workload, at)) yield [at, `${workload} was repaired, by ${by}`];
  }
}

/** An agent loses its lease to no fault of a service or of a NATS server. Only the loss of the store excuses that. */
function* falseAlarms(history: History): ReturnType<Rule> {
  const wasUnreachable = downtime(history, ['unreachable']);
  const hadLostStore = (at: number): boolean => {
    const latest = history.findLast(
      (entry) => entry.at <= at && (entry.type === 'settled' || entry.type === 'store-lost'),
    );
    return latest?.type === 'store-lost';
  };
  for (const { state, previousState, workload, at } of fleetEvents(history)) {
    const isAlarm = state === 'unknown' && !['', 'unknown'].includes(previousState);
    if (isAlarm && !wasUnreachable(workload, at) && !hadLostStore(at)) yield [at, `${workload} was marked unknown`];
  }
}

function* exceededLimits(history: History): ReturnType<Rule> {
  const losses = entriesOf(history, 'store-lost').map(({ at }) => at);
  const isSameStore = (from: number, to: number): boolean => !losses.some((at) => from < at && at < to);
  const repairs = [...new Map(entriesOf(history, 'repair').map((repair) => [repair.uid, repair])).values()];
  const events = fleetEvents(history);

  for (const { name, targets, maxUnhealthy, maxInFlight } of entriesOf(history, 'policy')) {
    const own = repairs.filter(({ policy }) => policy === name);
    const ofTargets = events.filter(({ workload }) => targets.includes(workload));
    const unhealthyAt = (time: number): number => {
      const known = ofTargets.filter(({ at }) => at <= time && isSameStore(at, time));
      const states = new Map(known.map(({ workload, state }) => [workload, state]));
      return [...states.values()].filter((state) => state === 'dead' || state === 'unknown').length;
    };
    for (const { started: at } of own) {
      const isActive = ({ started, ended }: Entry & { type: 'repair' }): boolean =>
        started <= at && at < (ended ?? Infinity) && isSameStore(started, at);
      const inFlight = own.filter(isActive).length;
      if (inFlight > maxInFlight) yield [at, `${name} has ${inFlight} repairs in flight, of ${maxInFlight}`];
      const moments = ofTargets.map((event) => event.at).filter((time) => at - DECISION_MS < time && time <= at);
      const unhealthy = Math.min(...[at - DECISION_MS, ...moments].map(unhealthyAt));
      if (unhealthy > maxUnhealthy) yield [at, `${name} began a repair with ${unhealthy} down, of ${maxUnhealthy}`];
    }
  }
}

function* repeatedActions(history: History): ReturnType<Rule> {
  const ids = new Set<string>();
  for (const { by, id, workload, at } of entriesOf(history, 'step')) {
    if (by !== 'action') continue;
    if (ids.has(id)) yield [at, `${id} ran again on ${workload}`];
    ids.add(id);
  }
}

function* sharedNamespaces(history: History): ReturnType<Rule> {
  for (const { meshes, at } of entriesOf(history, 'members')) {
    const members = Object.values(meshes).flat();
    const shared = members.find((namespace, index) => members.indexOf(namespace) !== index);
    if (shared !== undefined) yield [at, `${shared} is in two meshes`];
  }
}

function* staleViews(history: History): ReturnType<Rule> {
  for (const { healedAt, differences, at } of entriesOf(history, 'settled')) {
    if (differences.length > 0) yield [at, `${differences.length} remain, such as: ${differences[0]}`];
    else if (at - healedAt > SETTLE_MS) yield [at, `the views agreed only after ${at - healedAt} ms`];
  }
}

const PROMISES: Readonly<Record<string, Rule>> = {
  'no acknowledged write is lost': lostWrites,
  'revisions have no unflagged gap or reordering': disorder,
  'every subscriber keeps its place': lostPlaces,
  'no live, reachable workload is deleted or repaired': harmToTheLiving,
  'no fault of Muster marks a live workload unknown': falseAlarms,
  'no budget or in-flight limit is exceeded': exceededLimits,
  'no action runs twice': repeatedActions,
  'no namespace is in two meshes': sharedNamespaces,
  'every view equals the truth soon after healing': staleViews,
};

export const check = (history: History): Violation[] =>
  Object.entries(PROMISES).flatMap(([promise, rule]) =>
    [...rule(history)].map(([at, detail]) => ({ promise, at, detail })),
  );

/** What never happened, so that the promises about it hold for nothing. */
export function unexercised(history: History): string[] {
  const happened = {
    writes: entriesOf(history, 'write').some(({ acknowledged }) => acknowledged),
    repairs: entriesOf(history, 'repair').length > 0,
    actions: entriesOf(history, 'step').some(({ by }) => by === 'action'),
    meshes: entriesOf(history, 'members').some(({ meshes }) => Object.values(meshes).flat().length > 0),
  };
  return Object.entries(happened).flatMap(([what, did]) => (did ? [] : [what]));
}
