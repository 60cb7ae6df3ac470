import type { RemediationPolicy } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { findCondition, type IncumbentVerdict } from '@muster/domain/model';
import type { Verdict } from '@muster/domain/remediation';
import { conditionIn, withConditions, type Condition, type KubeObject } from '@muster/platform/kube';
import type { Conditioned } from './types.ts';

export const HEALTH = 'HealthCheckSucceeded';
export const OWNER = 'OwnerRemediated';
export const EXTERNAL = 'ExternallyRemediated';
export const WAITING = 'WaitingForRemediation';

type Marked = KubeObject & { readonly status?: Conditioned };

/** A condition in both of Cluster API's styles. */
export interface Mark {
  readonly type: string;
  readonly status: 'True' | 'False';
  readonly reason: string;
  readonly message?: string;
  readonly oldReason?: string;
  /** For a condition that only one style has. */
  readonly style?: 'new' | 'old';
}

export interface Edit {
  readonly set?: readonly Mark[];
  readonly drop?: (condition: Condition) => boolean;
}

const REASONS: Readonly<Record<string, Pick<Mark, 'reason' | 'oldReason'>>> = {
  HasRemediateAnnotation: { reason: 'HasRemediateAnnotation', oldReason: 'HasRemediateMachineAnnotation' },
  Missing: { reason: 'NodeDeleted', oldReason: 'NodeNotFound' },
  StartupTimeout: { reason: 'NodeStartupTimeout' },
};

export const HEALTHY: Mark = { type: HEALTH, status: 'True', reason: HEALTH };

export function unhealthyMark({ reason, condition, message }: Verdict): Mark {
  const byRule = condition.startsWith('machine/') ? 'UnhealthyMachine' : 'UnhealthyNode';
  return { type: HEALTH, status: 'False', message, ...(REASONS[reason] ?? { reason: condition ? byRule : reason }) };
}

export function allowedMark({ status }: RemediationPolicy): Mark {
  const type = 'RemediationAllowed';
  const { status: allowed, reason = '', message } = findCondition(status.conditions, type) ?? {};
  if (allowed === 'True') return { type, status: 'True', reason: type };
  // Cluster API has one reason for both ends of a range.
  return { type, status: 'False', reason: reason === 'TooFewUnhealthy' ? 'TooManyUnhealthy' : reason, message };
}

const isV1beta2 = ({ apiVersion }: KubeObject): boolean => apiVersion.endsWith('/v1beta2');

/** In the style that the object's own controllers go by. */
export const conditionOf = ({ status }: Marked, type: string): Condition | undefined =>
  conditionIn(status?.v1beta2?.conditions, type) ?? conditionIn(status?.conditions, type);

export function incumbentVerdictOf(machine: Marked): IncumbentVerdict | undefined {
  const { status } = conditionOf(machine, HEALTH) ?? {};
  return status === 'True' ? 'healthy' : status === 'False' ? 'unhealthy' : undefined;
}

/**
 * The patch of an object's status, or undefined if it has those conditions already. A v1beta1 object gets the new style
 * only if `sample` has it: readers take that list for the whole truth wherever there is one.
 */
export function patchOf(object: Marked, edit: Edit, now: number, sample = object): Conditioned | undefined {
  const { set = [], drop = () => false } = edit;
  const { status = {}, metadata } = object;
  const edited = (current: readonly Condition[] = [], style: Mark['style']): Condition[] | undefined => {
    const wanted = set
      .filter((mark) => (mark.style ?? style) === style)
      .map((mark) => (style === 'new' ? inNewStyle(mark, metadata.generation) : inOldStyle(mark)));
    const next = withConditions(
      current.filter((condition) => !drop(condition) || conditionIn(wanted, condition.type)),
      wanted,
      now,
    );
    return isSame<readonly Condition[]>(next, current) ? undefined : next;
  };

  if (isV1beta2(object)) {
    const [conditions, old] = [edited(status.conditions, 'new'), edited(status.deprecated?.v1beta1?.conditions, 'old')];
    return (conditions ?? old) && { conditions, deprecated: old && { v1beta1: { conditions: old } } };
  }
  const conditions = edited(status.conditions, 'old');
  const newer = (status.v1beta2 ?? sample.status?.v1beta2) && edited(status.v1beta2?.conditions, 'new');
  return (conditions ?? newer) && { conditions, v1beta2: newer && { conditions: newer } };
}

const inNewStyle = ({ type, status, reason, message = '' }: Mark, observedGeneration?: number): Condition => ({
  type,
  status,
  reason,
  message,
  observedGeneration,
});

const inOldStyle = ({ type, status, reason, oldReason = reason, message }: Mark): Condition =>
  status === 'True' ? { type, status } : { type, status, severity: 'Warning', reason: oldReason, message };
