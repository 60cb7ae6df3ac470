import type { Check } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import type { Verdict } from './outcome.ts';
import { settingsOf } from './settings.ts';

/** What is known of a check. Times are monotonic. */
export interface CheckState {
  /** Absent if this process knows nothing; `pending` if what others know no longer holds. */
  readonly verdict?: Verdict;
  /** When the check last ran or was set. */
  readonly heardAt: number;
}

/** A check's state in a form that outlasts the process. Whoever keeps it adds the time that passes to `ageMs`. */
export interface SavedCheck {
  readonly name: string;
  readonly verdict?: Verdict;
  readonly ageMs: number;
}

/** How long a result may be overdue before it says nothing about the present. */
const TRUSTED_FOR_MS = 2 * MINUTE;

export function restoreCheckState(check: Check, saved: SavedCheck | undefined, now: number): CheckState {
  if (saved === undefined) return { heardAt: now };
  const { periodMs, timeoutMs } = settingsOf(check);
  // A ttl check has an expiry of its own.
  const tooOld = check.ttl === undefined && saved.ageMs > periodMs + timeoutMs + TRUSTED_FOR_MS;
  if (tooOld) return { verdict: { status: 'pending', message: '' }, heardAt: now };
  return { verdict: saved.verdict, heardAt: now - saved.ageMs };
}
