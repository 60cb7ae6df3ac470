import type { Remediation, RemediationPolicy, Step, StepResult, TemplateStep } from '@muster/contracts';
import type { Verdict } from '@muster/domain/remediation';
import type { KubeObject, ObjectMeta, OwnerReference } from '@muster/platform/kube';
import { MANAGE_ANNOTATION } from '../adapter.ts';
import type { RemediationRequests, RepairRequest, Template } from './requests.ts';

export interface Evaluation {
  readonly policy: RemediationPolicy;
  readonly verdict: Verdict;
}

/** One target, as far as the policies go on whose behalf the adapter may write. */
export interface TargetState<T> {
  readonly key: string;
  /** Undefined if it is gone. */
  readonly target: T | undefined;
  readonly evaluations: readonly Evaluation[];
  /** By the policies for which it may not write. */
  readonly others: readonly Evaluation[];
  readonly active: Remediation | undefined;
  readonly requests: readonly RepairRequest[];
  readonly now: number;
}

/** A step to carry out. */
export interface DueStep<T> {
  readonly target: T;
  readonly policy: RemediationPolicy;
  readonly repair: Remediation;
  readonly verdict: Verdict;
}

export type RequestMetadata = Pick<ObjectMeta, 'name' | 'namespace' | 'labels' | 'annotations' | 'ownerReferences'>;

/** How one tool spells a repair in Kubernetes. */
export interface Dialect<T> {
  /** Whether the policy is this adapter's business. */
  serves(policy: RemediationPolicy): boolean;
  /** Why nothing may be written for a policy that it serves, if that does not depend on the target's annotation. */
  refusal(policy: RemediationPolicy, target: T | undefined): string | undefined;
  /** The key of the target that a request is about. */
  targetKeyOf(request: RepairRequest): string;
  /** Whether the tool's own controller made the request for this policy's check. */
  inherits(request: RepairRequest, policy: RemediationPolicy): boolean;
  /** Where the template is, if not where the step says. */
  locate?(step: TemplateStep, target: T): TemplateStep;
  draft(due: DueStep<T>, template: Template): RequestMetadata;
  /** The owners that a request in this namespace has besides those of its draft, or why it must wait. */
  moreOwners?(due: DueStep<T>, namespace: string | undefined): Promise<OwnerReference[] | string>;
  /** The last word before a request is made: why it must wait. */
  prepare?(due: DueStep<T>, requests: RemediationRequests): Promise<string | undefined>;
  /** Tells how the making of a request went. */
  report(due: DueStep<T>, outcome: { readonly reason: string; readonly message: string }): Promise<void> | void;
  removed?(request: RepairRequest, policy: RemediationPolicy): void;
  markForOwner(due: DueStep<T>): Promise<StepResult> | StepResult;
  /** Carries out `deleteMachine` or `powerCycle`. */
  actOnMachine?(due: DueStep<T>, step: Step): Promise<StepResult>;
  /** Writes all else that follows from a target's state. It may return when to look again. */
  reconcile?(state: TargetState<T>, requests: RemediationRequests): Promise<number | undefined>;
}

export const REQUEST_CREATED = 'RemediationCreated';

/** A target gets events through the check that is managed, without an annotation of its own. */
export const asManaged = <T extends KubeObject>(object: T): T => ({
  ...object,
  metadata: { ...object.metadata, annotations: { [MANAGE_ANNOTATION]: 'true' } },
});
