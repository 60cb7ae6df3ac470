import type { CheckStatus } from '@muster/domain/model';
import type { Outcome } from './outcome.ts';
import type { Settings } from './settings.ts';

type Result = Outcome['status'];
type Thresholds = Pick<Settings, 'successThreshold' | 'failureThreshold' | 'warningThreshold'>;

/** The latest results that agree with each other. A warning is a success. */
export type Streak = Readonly<{ succeeding: boolean; length: number }>;

export const NO_STREAK: Streak = { succeeding: false, length: 0 };

export const isSuccess = (status: CheckStatus | undefined): boolean => status === 'passing' || status === 'warning';

export function extendStreak(streak: Streak, result: Result): Streak {
  const succeeding = isSuccess(result);
  return { succeeding, length: succeeding === streak.succeeding ? streak.length + 1 : 1 };
}

/** The verdict that a result brings, if any. `streak` includes the result. */
type Rule = (
  streak: Streak,
  verdict: CheckStatus | undefined,
  result: Result,
  limits: Thresholds,
) => Result | undefined;

/** A result counts if it meets its threshold or agrees with the verdict. */
const asKubelet: Rule = ({ succeeding, length }, verdict, result, { successThreshold, failureThreshold }) => {
  const agrees = succeeding ? isSuccess(verdict) : verdict === 'failing';
  return agrees || length >= (succeeding ? successThreshold : failureThreshold) ? result : undefined;
};

/**
 * A new check counts as critical, so its first failure applies at once, and its successes must meet their threshold.
 * Unlike in Consul, a failure never lifts a failing check to a warning, which would give it traffic.
 */
const asConsul: Rule = ({ succeeding, length }, verdict, result, limits) => {
  const isNew = verdict === undefined || verdict === 'pending';
  if (verdict === result || (isNew && !succeeding)) return result;
  if (length >= (succeeding ? limits.successThreshold : limits.failureThreshold)) return result;
  return !succeeding && length >= limits.warningThreshold ? 'warning' : undefined;
};

export const ruleOf = (dialect: string): Rule => (dialect === 'consul' ? asConsul : asKubelet);
