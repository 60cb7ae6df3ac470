import type { RemediationPolicy } from '@muster/contracts';
import { withObserved, type Finding } from '@muster/domain/model';
import { evaluateBudget } from './budget.ts';
import { holdsOn, type Situation } from './obstacles.ts';

const listed = (names: readonly string[]): string =>
  names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');

const trouble = (type: string, reason: string, message: string | undefined): Finding =>
  message === undefined ? { type, status: 'False' } : { type, status: 'True', reason, message };

export interface Surroundings {
  /** The other policies that select any of its targets. */
  readonly overlaps: readonly string[];
  /** Why a repair that is due waits, though the policy allows it. */
  readonly blockingReason: string | undefined;
}

/** What its author should know about a policy, whatever the state of its targets. */
export function adviseOn({ roster }: Situation): string | undefined {
  const absent = roster.absentConditions();
  if (absent.length === 0) return undefined;
  return `no target has a check or source for ${listed(absent)}, so no rule on that can match; add one, or correct the rule`;
}

/** The policy with its counts and conditions. */
export function withStatus(situation: Situation, { overlaps, blockingReason }: Surroundings): RemediationPolicy {
  const { policy, roster, now } = situation;
  const { spec, status } = policy;
  const counts = roster.counts(status.cases);
  const budget = evaluateBudget(spec, counts);
  const [hold] = holdsOn(situation);
  const exhausted = status.cases
    .filter(
      ({ uid, ended, attempts, dryRun }) =>
        ended !== '' && !dryRun && attempts >= roster.terms.maxAttempts && roster.unhealthy.has(uid),
    )
    .map(({ workload }) => workload);

  const findings: Finding[] = [
    hold
      ? { type: 'RemediationAllowed', status: 'False', reason: hold.reason, message: hold.message }
      : { type: 'RemediationAllowed', status: 'True', reason: 'RemediationAllowed', message: budget.message },
    trouble('InDoubt', 'Unconfirmed', blockingReason),
    trouble(
      'Exhausted',
      'AttemptsExhausted',
      exhausted.length > 0 ? `it has given up on ${listed(exhausted)}` : undefined,
    ),
    trouble(
      'Overlapping',
      'SharedTargets',
      overlaps.length > 0
        ? `it shares targets with ${listed(overlaps)}; each target has one repair at a time`
        : undefined,
    ),
    trouble('UnusedRules', 'ConditionAbsent', adviseOn(situation)),
  ];
  const { expected, healthy: currentHealthy, pending, unhealthy } = counts;
  const numbers = { expected, currentHealthy, pending, unhealthy, remediationsAllowed: budget.left };
  return withObserved(policy, findings, now, numbers);
}
