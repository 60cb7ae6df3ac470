// What the rules ask of the events in a history.
import { streams, type HealthEvent } from '@muster/contracts';
import { findCondition, HOST_UNREACHABLE } from '@muster/domain/model';
import { entriesOf, FLEET_NAMESPACE, TRAIL_MS, type History } from '../history.ts';

/** `at` is when it was made. */
export type Dated = HealthEvent & { readonly at: number };

export const idOf = ({ uid, revision }: HealthEvent): string => `${uid} ${revision}`;

export const titleOf = ({ workload, revision }: HealthEvent): string => `${workload} ${revision}`;

export const timeOf = ({ time }: HealthEvent): number => Date.parse(time);

/** Whether its host's peers have found that dead, and its lease has yet to end. */
export const isTakenForDead = ({ conditions }: HealthEvent): boolean =>
  findCondition(conditions, 'Connected')?.reason === HOST_UNREACHABLE;

/** Each event that was stored or delivered, once, in the order made. */
function knownEvents(history: History): Dated[] {
  const events = [...entriesOf(history, 'event'), ...entriesOf(history, 'stored')].map(
    ({ event }) => [idOf(event), { ...event, at: timeOf(event) }] as const,
  );
  return [...new Map(events).values()].sort((a, b) => a.at - b.at || a.revision - b.revision);
}

export const fleetEvents = (history: History): Dated[] =>
  knownEvents(history).filter(({ namespace }) => namespace === FLEET_NAMESPACE);

export function byWorkload<Event extends HealthEvent>(events: readonly Event[]): (workload: string) => Event[] {
  const groups = new Map(events.map(({ workload }): [string, Event[]] => [workload, []]));
  for (const event of events) groups.get(event.workload)?.push(event);
  return (workload) => groups.get(workload) ?? [];
}

/** Of one workload's events in the order made, those that were its latest at some moment of a span. */
export const currentDuring = (events: readonly Dated[], from: number, to: number): Dated[] =>
  events.filter(({ at }, index) => at <= to && (events[index + 1]?.at ?? Infinity) >= from);

/** Says whether, by a time, a workload had changed so often that the stream can have dropped all before this event. */
export function cutHistories(history: History): (oldest: HealthEvent, by: number) => boolean {
  const eventsOf = byWorkload(knownEvents(history));
  return (oldest, by) =>
    eventsOf(oldest.workload).filter(({ at }) => timeOf(oldest) <= at && at <= by).length >= streams.health.history;
}

export function sameStore(history: History): (from: number, to: number) => boolean {
  const losses = entriesOf(history, 'store-lost');
  return (from, to) => !losses.some(({ at }) => from <= at && at < to);
}

/** Says whether what was done at a time must show in MUSTER_HEALTH and every view: they settled before any loss. */
export function dueTimes(history: History): (time: number) => boolean {
  const [settlings, isSameStore] = [entriesOf(history, 'settled'), sameStore(history)];
  return (time) => {
    const next = settlings.find(({ at }) => at >= time + TRAIL_MS);
    return next !== undefined && isSameStore(time, next.at);
  };
}
