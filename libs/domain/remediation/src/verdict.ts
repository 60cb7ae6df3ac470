import { formatDuration } from '@muster/contracts/core';
import { findCondition } from '@muster/domain/model';
import type { Target } from './target.ts';
import { timeOf, type Terms } from './terms.ts';

/** `unsettled` is not healthy, and not on its way to a repair either. `excluded` is in no count. */
export type Standing = 'healthy' | 'pending' | 'unhealthy' | 'unsettled' | 'excluded';

export interface Verdict {
  readonly standing: Standing;
  /** ConditionTimeout, StartupTimeout, Missing, DependencyDown, or the target's own failure. */
  readonly reason: string;
  readonly message: string;
  /** The type of the condition that counts against it, if one does. */
  readonly condition: string;
  /** It is unhealthy after this moment, and still pending at it. */
  readonly dueAt: number;
  /** When the verdict changes though the target does not. */
  readonly wakeAt: number | undefined;
}

type Violation = Pick<Verdict, 'reason' | 'message' | 'condition' | 'dueAt'>;

export const DEPENDENCY_DOWN = 'DependencyDown';

const NO_VIOLATION = { reason: '', message: '', condition: '', dueAt: Infinity, wakeAt: undefined };
const HEALTHY: Verdict = { ...NO_VIOLATION, standing: 'healthy' };
const UNSETTLED: Verdict = { ...NO_VIOLATION, standing: 'unsettled' };
const EXCLUDED: Verdict = { ...NO_VIOLATION, standing: 'excluded' };

/** Every deadline comes from a stored time, so a restart moves none. For a stale target the clock stands still. */
export function evaluateTarget(target: Target, terms: Terms, now: number): Verdict {
  if (target.excluded) return EXCLUDED;
  const violations = violationsOf(target, terms);
  // Any violation that is no failure and is never due has a time that cannot be read.
  if (target.attachment === 'found' && !target.deleting && violations.length === 0) return HEALTHY;
  const down = target.dependencies?.down;
  // It is out of the budget too, which would otherwise shut and keep the dependency itself from its repair.
  if (down !== undefined)
    return { ...EXCLUDED, reason: DEPENDENCY_DOWN, message: `it depends on ${down}, which is down` };
  const clock = Math.min(now, target.staleSince ?? now);
  const expired = violations.find(({ dueAt }) => dueAt < clock);
  if (expired) return { ...expired, standing: 'unhealthy', wakeAt: undefined };

  const [next] = violations.filter(({ dueAt }) => dueAt < Infinity).sort((a, b) => a.dueAt - b.dueAt);
  if (next)
    return { ...next, standing: 'pending', wakeAt: target.staleSince === undefined ? next.dueAt + 1 : undefined };
  return UNSETTLED;
}

/** In order of precedence. */
function violationsOf(target: Target, { rules, startupMs }: Terms): Violation[] {
  const violations: Violation[] = target.failure ? [{ ...target.failure, condition: '', dueAt: -Infinity }] : [];
  if (target.unjudged) return violations;
  const backAt = target.dependencies?.backAt ?? -Infinity;
  for (const { type, status, timeoutMs } of rules) {
    const condition = findCondition(target.conditions, type);
    if (condition?.status !== status || timeoutMs === Infinity) continue;
    const detail = condition.message === '' ? '' : ` (${condition.message})`;
    const message = `${type} is ${status}${detail}, which the policy allows for ${formatDuration(timeoutMs)}`;
    violations.push({
      reason: 'ConditionTimeout',
      message,
      condition: type,
      dueAt: Math.max(timeOf(condition.since), backAt) + timeoutMs,
    });
  }
  if (target.attachment === 'missing') {
    violations.push({ reason: 'Missing', message: 'its Node is gone', condition: '', dueAt: -Infinity });
  }
  if (target.attachment === 'awaited' && startupMs < Infinity) {
    const message = `it has not started, which the policy allows for ${formatDuration(startupMs)}`;
    violations.push({
      reason: 'StartupTimeout',
      message,
      condition: '',
      dueAt: Math.max(target.awaitedSince, backAt) + startupMs,
    });
  }
  return violations;
}
