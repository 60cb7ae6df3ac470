import type { HealthEvent, Remediation, RemediationPolicy, StepRecord, TemplateStep } from '@muster/contracts';
import { evaluateTarget, isActive, targetOf, termsOf } from '@muster/domain/remediation';
import { groupOf, holds } from '@muster/platform/kube';
import { requestKindOf, type RepairRequest } from './requests.ts';

/** On a request that Muster made: the policy and the repair that it is for, each as NAMESPACE/NAME. */
export const POLICY_ANNOTATION = 'muster.dev/policy';
export const REPAIR_ANNOTATION = 'muster.dev/repair';
export const TEMPLATE_NAME = 'remediation.medik8s.io/template-name';
export const TIMED_OUT = 'remediation.medik8s.io/nhc-timed-out';

/** The annotation that names the template of a request for a Machine of this API group. */
export const clonedFrom = (group: string): string => `${group}/cloned-from-name`;
const TEMPLATE_ANNOTATIONS = [TEMPLATE_NAME, clonedFrom('cluster.x-k8s.io'), clonedFrom('machine.openshift.io')];

export function isMadeFrom({ apiVersion, kind, metadata }: RepairRequest, step: TemplateStep): boolean {
  const name = TEMPLATE_ANNOTATIONS.map((key) => metadata.annotations?.[key]).find(Boolean) ?? step.name;
  return kind === requestKindOf(step) && groupOf(apiVersion) === groupOf(step.apiVersion) && name === step.name;
}

/** The latest step of the repair that has begun and calls for this request. */
export const stepFor = (request: RepairRequest, { spec, status }: Remediation): StepRecord | undefined =>
  status.steps.findLast((_, index) => {
    const template = spec.steps[index]?.template;
    return template !== undefined && isMadeFrom(request, template);
  });

/** A repair that was called off says nothing about its target, and its remediator may be half way through. */
export const hasRunItsCourse = (repair: Remediation | undefined): boolean =>
  repair !== undefined && !isActive(repair) && repair.status.outcome !== 'cancelled';

interface RequestFacts {
  readonly request: RepairRequest;
  /** Undefined if the target is gone. */
  readonly event: HealthEvent | undefined;
  readonly policy: RemediationPolicy | undefined;
  /** The one that made it, if its record is still there. */
  readonly maker: Remediation | undefined;
  readonly isUnderRepair: boolean;
}

/** From when a request is no longer needed. */
export function spentAt({ request, event, policy, maker, isUnderRepair }: RequestFacts): number {
  if (!event) {
    const { conditions } = request.status ?? {};
    const isAtWork = holds(conditions, 'PermanentNodeDeletionExpected') && !holds(conditions, 'Succeeded');
    return isAtWork ? Infinity : -Infinity;
  }
  if (hasRunItsCourse(maker)) return -Infinity;
  if (isUnderRepair) return Infinity;
  // Without a record that says so, a missing policy may only mean that the store was lost.
  if (!policy) return maker ? -Infinity : Infinity;

  // No record speaks for it: it is older than the store, or the work of the controller that Muster has replaced.
  const terms = termsOf(policy.spec);
  if (evaluateTarget(targetOf(event), terms, Infinity).standing !== 'healthy') return Infinity;
  if (terms.healthyDelayMs === 0 || event.observed?.confirmedHealthy) return -Infinity;
  const watched = event.conditions.filter(({ type }) => terms.rules.some((rule) => rule.type === type));
  return Math.max(0, ...watched.map(({ since }) => Date.parse(since))) + terms.healthyDelayMs;
}
