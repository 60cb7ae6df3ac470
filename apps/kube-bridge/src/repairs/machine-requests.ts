import type { RemediationPolicy, TemplateStep } from '@muster/contracts';
import { isImportedCheck } from '@muster/domain/model';
import { isBridged } from '@muster/domain/remediation';
import { groupOf, keyOf, ownerReferenceTo, type KubeObject } from '@muster/platform/kube';
import type { Checks } from './checks.ts';
import type { DueStep, RequestMetadata } from './dialect.ts';
import { isIncumbentsPolicy } from './machine-checks.ts';
import { clonedFrom, isMadeFrom } from './request-rules.ts';
import type { RepairRequest, Template } from './requests.ts';
import type { Targets } from './targets.ts';

export interface AnyMachine extends KubeObject {
  readonly metadata: KubeObject['metadata'] & { readonly namespace: string };
}

/** The part of a dialect that Cluster API and OpenShift share: a request is named after its Machine, which owns it. */
export class MachineRequests<M extends AnyMachine, C extends KubeObject> {
  readonly #group: string;

  constructor(
    protected readonly checks: Checks<C>,
    protected readonly targets: Targets<M>,
  ) {
    this.#group = targets.source.type.group;
  }

  serves(policy: RemediationPolicy): boolean {
    const isOwnCheck = this.checks.imports.sourceKeyOf(policy) !== undefined;
    return isOwnCheck || (!isImportedCheck(policy) && policy.spec.steps.some(isBridged));
  }

  targetKeyOf({ metadata }: RepairRequest): string {
    const owners = metadata.ownerReferences ?? [];
    const isOwned = owners.some(({ apiVersion, kind }) => kind === 'Machine' && groupOf(apiVersion) === this.#group);
    return isOwned ? keyOf(metadata) : '';
  }

  inherits(request: RepairRequest, policy: RemediationPolicy): boolean {
    const { annotations, ownerReferences } = request.metadata;
    const key = keyOf(request.metadata);
    const machine = this.targets.source.get(key);
    const askers = this.targets
      .policiesOf(key)
      .filter(({ spec }) => spec.steps.some(({ template }) => template && isMadeFrom(request, template)));
    return (
      isImportedCheck(policy) &&
      annotations?.[clonedFrom(this.#group)] !== undefined &&
      ownerReferences?.some(({ uid }) => uid === machine?.metadata.uid) === true &&
      askers.some(({ metadata }) => metadata.uid === policy.metadata.uid) &&
      // A request does not say which check it is for.
      !askers.some(isIncumbentsPolicy)
    );
  }

  locate(step: TemplateStep, machine: M): TemplateStep {
    return { ...step, namespace: machine.metadata.namespace };
  }

  draft({ target }: DueStep<M>, { apiVersion, kind, metadata, spec }: Template): RequestMetadata {
    const { labels, annotations } = spec.template.metadata ?? {};
    return {
      namespace: target.metadata.namespace,
      name: target.metadata.name,
      labels,
      annotations: {
        ...annotations,
        [clonedFrom(this.#group)]: metadata.name,
        [`${this.#group}/cloned-from-groupkind`]: `${kind}.${groupOf(apiVersion)}`,
      },
      ownerReferences: [ownerReferenceTo(target)],
    };
  }
}
