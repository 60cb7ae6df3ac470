import type { HealthEvent } from '@muster/contracts';
import { findCondition, isRoutableState, OUTLIVED } from '@muster/domain/model';

/** A maintenance hides that an instance is lost, but may end while it still is. */
const isLost = ({ state, conditions }: HealthEvent): boolean =>
  state === 'unknown' || (state === 'maintenance' && findCondition(conditions, 'Connected')?.status === 'False');

/** Whether the instance is lost, and its service could come to fail open to it. */
export const mayBeOutlived = (event: HealthEvent): boolean =>
  event.service !== '' && event.failOpen && isRoutableState(event.lastReportedState) && isLost(event);

/** Takes a lost instance out of failing open. Outputs and subscribers need to know only `failOpen`. */
export function asOutlived(event: HealthEvent, since: string): HealthEvent {
  const message = 'its service went on without it, so traffic does not fail open to it';
  const condition = { type: OUTLIVED, status: 'True', since, reason: '', message, added: undefined };
  return { ...event, failOpen: false, conditions: [...event.conditions, condition] };
}

/** An instance stays outlived for as long as it is lost. */
export function keepOutlived(draft: HealthEvent, before: HealthEvent | undefined): HealthEvent {
  const outlived = findCondition(before?.conditions ?? [], OUTLIVED);
  return outlived && isLost(draft) ? asOutlived(draft, outlived.since) : draft;
}
