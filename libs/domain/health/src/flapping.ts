import type { FlapHold, Flapping, HealthEvent } from '@muster/contracts';
import { formatTime, parseDuration } from '@muster/contracts/core';
import { FLAP_HOLD, isRoutableState, type Finding } from '@muster/domain/model';

interface FlapFacts {
  /** What its checks make of it now. Empty if they have no results. */
  readonly reportedState: string;
  readonly before: HealthEvent | undefined;
  /** Whether its service has no other instance that is routable. */
  readonly isLast: boolean;
  readonly now: number;
}

const isVerdict = (state: string): boolean => state !== '' && state !== 'starting';

/** A hold takes nothing out of traffic: it keeps out what would come back. */
export function evaluateFlapping(hold: FlapHold, { reportedState, before, isLast, now }: FlapFacts): Flapping {
  const { changes: earlier = [], heldUntil = '' } = before?.flapping ?? {};
  const was = before?.lastReportedState ?? '';
  const isWell = isRoutableState(reportedState);
  // Its first start is no change, but coming back through a restart is.
  const isChange =
    isWell !== isRoutableState(was) && isVerdict(reportedState) && (isVerdict(was) || earlier.length > 0);
  const recent = (): string[] => earlier.filter((time) => now - Date.parse(time) < parseDuration(hold.within));
  const changes = isChange ? [...recent(), formatTime(now)].slice(-hold.changes) : earlier;
  const isHeld = now < Date.parse(heldUntil);
  if (isLast && isWell) return { changes, heldUntil: '' };
  if (isChange && (isHeld || changes.length >= hold.changes))
    return { changes, heldUntil: formatTime(now + parseDuration(hold.for)) };
  return { changes, heldUntil: isHeld ? heldUntil : '' };
}

export function describeHold({ changes, within }: FlapHold, { heldUntil }: Flapping): Finding & { message: string } {
  const message = `it changed ${changes} times within ${within}, and is held out of traffic until ${heldUntil} if it stays steady`;
  return { type: FLAP_HOLD, status: 'True', reason: 'Flapping', message };
}
