import type { Condition, HealthEvent } from '@muster/contracts';
import {
  bridgeLossIn,
  findCondition,
  HOST_UNREACHABLE,
  MASS_SILENCE,
  STARTING_ANEW,
  TOO_FEW_LOCATIONS,
} from '@muster/domain/model';
import { timeOf } from './terms.ts';

/** How things stand with all that a service depends on, directly or not. */
export interface DependencyState {
  /** The deepest of them that is down, as NAMESPACE/SERVICE. */
  readonly down: string | undefined;
  /** When the last of them came back. */
  readonly backAt: number;
}

export type FindDependencies = (event: HealthEvent) => DependencyState | undefined;

/** All that the engine knows of a VM, a Machine or a Node. */
export interface Target {
  readonly conditions: readonly Condition[];
  /** `doubtful`: it is there, but nothing shows that it works. */
  readonly attachment: 'awaited' | 'found' | 'doubtful' | 'missing';
  /** When the startup clock began, while it is awaited. */
  readonly awaitedSince: number;
  readonly failure: { readonly reason: string; readonly message: string } | undefined;
  readonly unjudged: boolean;
  readonly deleting: boolean;
  readonly excluded: boolean;
  /** Since when what is known of it may be wrong. */
  readonly staleSince: number | undefined;
  readonly dependencies?: DependencyState;
}

export const isLost = ({ conditions }: HealthEvent): boolean =>
  findCondition(conditions, 'Connected')?.status === 'False';

/** Whether an action has restarted it, and its checks have yet to say how that went. Their thresholds limit the wait. */
export function isStartingAnew(event: HealthEvent): boolean {
  const { state, conditions } = byLeaseAlone(event);
  return (
    state !== 'unknown' &&
    state !== 'dead' &&
    conditions.some(({ status, message, added }) => status === 'Unknown' && message === STARTING_ANEW && !added)
  );
}

/** What other hosts say of a host decides its traffic. For a repair it is connected until its lease ends. */
function byLeaseAlone(event: HealthEvent): HealthEvent {
  const connected = findCondition(event.conditions, 'Connected');
  if (connected?.reason !== HOST_UNREACHABLE) return event;
  return {
    ...event,
    state: event.state === 'unknown' ? event.lastReportedState : event.state,
    conditions: event.conditions.map((each) => (each === connected ? { ...each, status: 'True', reason: '' } : each)),
  };
}

export function targetOf(given: HealthEvent, dependencies?: DependencyState): Target {
  const event = byLeaseAlone(given);
  const { conditions, observed, state } = event;
  const excluded = state === 'maintenance' || observed?.excluded === true;
  const connected = findCondition(conditions, 'Connected');
  const isUnconfirmed = connected && [MASS_SILENCE, 'RecordMissing', TOO_FEW_LOCATIONS].includes(connected.reason);
  const staleSince = isUnconfirmed
    ? connected.since
    : ([observed?.staleSince, bridgeLossIn(conditions)?.since].find(Boolean) ?? '');
  return {
    conditions,
    ...(observed
      ? {
          attachment: (['awaited', 'missing'] as const).find((word) => word === observed.attachment) ?? 'found',
          awaitedSince: timeOf(observed.awaitedSince || event.created),
        }
      : attachmentOf(event, connected)),
    failure: observed?.failure ? { reason: observed.failure, message: observed.failureMessage } : undefined,
    unjudged: observed?.unjudged ?? false,
    deleting: observed?.deleting ?? false,
    excluded,
    dependencies,
    staleSince: staleSince === '' ? undefined : timeOf(staleSince),
  };
}

/** A workload is awaited until its first report, and then until its checks have a verdict. */
function attachmentOf(
  { state, conditions, time }: HealthEvent,
  connected: Condition | undefined,
): Pick<Target, 'attachment' | 'awaitedSince'> {
  if (state === 'unknown' && connected?.status === 'Unknown') {
    // It may have been without an agent for long before it came to need one, which is when Ready became unknown.
    const neededSince = timeOf(findCondition(conditions, 'Ready')?.since ?? '');
    return { attachment: 'awaited', awaitedSince: Math.max(timeOf(connected.since), neededSince) };
  }
  if (state === 'starting') {
    const unmet = ['Started', 'Ready']
      .map((type) => findCondition(conditions, type))
      .find((c) => c?.status === 'False');
    return { attachment: 'awaited', awaitedSince: timeOf(unmet?.since ?? time) };
  }
  return { attachment: state === 'unknown' || state === 'dead' ? 'doubtful' : 'found', awaitedSince: NaN };
}
