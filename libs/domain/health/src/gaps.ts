import type { HealthEvent } from '@muster/contracts';

export type Step = Pick<HealthEvent, 'uid' | 'revision' | 'state'>;

/** Whether changes lie between two events of one subject. `previous` is undefined if none is known. */
export function isGap(previous: Step | undefined, event: Step): boolean {
  if (previous?.uid === event.uid) return event.revision !== previous.revision + 1;
  return event.revision > 1 || (previous !== undefined && previous.state !== 'removed');
}
