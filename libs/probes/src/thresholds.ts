import type { CheckStatus } from '@muster/model';
import type { Outcome } from './outcome.ts';
import type { Settings } from './settings.ts';

/** The latest results that agree with each other. A warning is a success. */
export type Streak = Readonly<{ succeeding: boolean; length: number }>;

export const NO_STREAK: Streak = { succeeding: false, length: 0 };

export const isSuccess = (status: CheckStatus | undefined): boolean => status === 'passing' || status === 'warning';

/** Counts a result. It is `decisive`, and so becomes the verdict, if it meets its threshold or agrees with `verdict`. */
export function countResult(
  streak: Streak,
  verdict: CheckStatus | undefined,
  result: Outcome['status'],
  thresholds: Pick<Settings, 'successThreshold' | 'failureThreshold'>,
): { streak: Streak; decisive: boolean } {
  const succeeding = isSuccess(result);
  const length = succeeding === streak.succeeding ? streak.length + 1 : 1;
  const agrees = succeeding ? isSuccess(verdict) : verdict === 'failing';
  const needed = succeeding ? thresholds.successThreshold : thresholds.failureThreshold;
  return { streak: { succeeding, length }, decisive: agrees || length >= needed };
}
