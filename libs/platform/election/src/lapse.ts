import { DAY, formatTime, SECOND } from '@muster/contracts/core';
import type { Leadership } from './leaders.ts';

/** Longer than a standby needs to take over from a leader that has died, and from one that has handed over. */
const TAKEOVER_MS = 5 * SECOND;
const HANDOVER_MS = SECOND;

/** Since when a service has not done its work, and why. Undefined while it does. */
export function lapseOf(seen: Leadership): Readonly<{ since: string; cause: string }> | undefined {
  const { lease, writtenAt, ageMs, silentMs, troubledMs } = seen;
  if (Math.max(ageMs, silentMs) >= (lease.holder === '' ? HANDOVER_MS : TAKEOVER_MS))
    return {
      since: lease.troubleSince || formatTime(writtenAt),
      cause: lease.holder === '' ? 'has stopped' : 'is down',
    };
  return troubledMs >= TAKEOVER_MS ? { since: lease.troubleSince, cause: `is cut off (${lease.trouble})` } : undefined;
}

/** It was shut down, and has not been back for a day. */
export const isRetired = ({ lease, ageMs }: Leadership): boolean => lease.holder === '' && ageMs > DAY;
