import type { RemediationPolicy } from '@muster/contracts';
import { withObserved, type Finding } from '@muster/domain/model';
import { evaluateBudget } from './budget.ts';
import { holdsOn, type PolicyFacts } from './obstacles.ts';

const listed = (names: readonly string[]): string =>
  names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');

const problemCondition = (type: string, reason: string, message: string | undefined): Finding =>
  message === undefined ? { type, status: 'False' } : { type, status: 'True', reason, message };

/** What its author should know about a policy, whatever the state of its targets. */
export function warningFor({ targetSet }: PolicyFacts): string | undefined {
  const absent = targetSet.absentConditions();
  if (absent.length === 0) return undefined;
  return `no target has a check or source for ${listed(absent)}, so no rule on that can match; add one, or correct the rule`;
}

/**
 * The policy with its counts and conditions. `overlaps` are the other policies that select any of its targets, and
 * `blockingReason` is why a repair that is due waits, though the policy allows it.
 */
export function withStatus(
  facts: PolicyFacts,
  overlaps: readonly string[],
  blockingReason?: string,
): RemediationPolicy {
  const { policy, targetSet, now } = facts;
  const { spec, status } = policy;
  const counts = targetSet.counts(status.cases);
  const budget = evaluateBudget(spec, counts);
  const [hold] = holdsOn(facts);
  const exhausted = status.cases
    .filter(
      ({ uid, ended, attempts, dryRun }) =>
        ended !== '' && !dryRun && attempts >= targetSet.terms.maxAttempts && targetSet.unhealthy.has(uid),
    )
    .map(({ workload }) => workload);
  const givenUp = `it has given up on ${listed(exhausted)}`;
  const sharing = `it shares targets with ${listed(overlaps)}; each target has one repair at a time`;

  const findings: Finding[] = [
    hold
      ? { type: 'RemediationAllowed', status: 'False', reason: hold.reason, message: hold.message }
      : { type: 'RemediationAllowed', status: 'True', reason: 'RemediationAllowed', message: budget.message },
    problemCondition('InDoubt', 'Unconfirmed', blockingReason),
    problemCondition('Exhausted', 'AttemptsExhausted', exhausted.length > 0 ? givenUp : undefined),
    problemCondition('Overlapping', 'SharedTargets', overlaps.length > 0 ? sharing : undefined),
    problemCondition('UnusedRules', 'ConditionAbsent', warningFor(facts)),
  ];
  const { expected, healthy: currentHealthy, pending, unhealthy } = counts;
  const numbers = { expected, currentHealthy, pending, unhealthy, remediationsAllowed: budget.left };
  return withObserved(policy, findings, now, numbers);
}
