import type { RemediationPolicy, StepResult, TemplateStep } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { clusterNameOf } from '@muster/domain/manifests';
import { isImportedCheck } from '@muster/domain/model';
import { selects } from '@muster/domain/remediation';
import { groupOf, holds, keyOf, ownerReferenceTo } from '@muster/platform/kube';
import type { Bridge } from '../adapter.ts';
import type { Checks } from '../repairs/checks.ts';
import {
  asManaged,
  REQUEST_CREATED,
  type TargetState,
  type Dialect,
  type DueStep,
  type RequestMetadata,
} from '../repairs/dialect.ts';
import { accepted, retry } from '../repairs/dispatcher.ts';
import { CLONED_FROM, isMadeFrom } from '../repairs/request-rules.ts';
import type { RepairRequest, Template } from '../repairs/requests.ts';
import { StatusWriter } from '../repairs/status-writer.ts';
import type { Targets } from '../repairs/targets.ts';
import type { Management } from './machine-source.ts';
import {
  conditionOf,
  EXTERNAL,
  HEALTHY,
  OWNER,
  patchOf,
  unhealthyMark,
  WAITING,
  type Edit,
  type Mark,
} from './marks.ts';
import { CLUSTER_NAME, clusterKeyOfMachine, type Machine, type MachineHealthCheck } from './types.ts';

const CONFIRM_AGAIN_MS = SECOND;
/** A step writes the verdict with its own mark, and would have to wait for a patch of the verdict alone. */
const STEP_AWAITED_MS = 250;

/** Once its owner has taken a mark up, the reason is the owner's. */
const ownerMarks = (machine: Machine): Mark[] =>
  conditionOf(machine, OWNER)?.status === 'False' || machine.metadata.deletionTimestamp
    ? []
    : [{ type: OWNER, status: 'False', reason: WAITING, message: 'Waiting for remediation' }];

/** A mark that stayed would let the owner act on a relapse, whatever the budget. */
const RECOVERED: Edit = {
  set: [HEALTHY],
  drop: ({ type, reason }) => type === EXTERNAL || (type === OWNER && reason === WAITING),
};

/** Repairs as Cluster API's own controller asks for them. */
export class MachineDialect implements Dialect<Machine> {
  readonly #writer: StatusWriter<Machine>;

  constructor(
    private readonly bridge: Bridge,
    private readonly management: Management,
    private readonly checks: Checks<MachineHealthCheck>,
    private readonly targets: Targets<Machine>,
  ) {
    this.#writer = new StatusWriter(management.machines);
  }

  serves(policy: RemediationPolicy): boolean {
    const isOwnCheck = this.checks.imports.sourceKeyOf(policy) !== undefined;
    return isOwnCheck || (!isImportedCheck(policy) && policy.spec.steps.some((s) => s.ownerCondition ?? s.template));
  }

  refusal(policy: RemediationPolicy, machine: Machine | undefined): string | undefined {
    if (isImportedCheck(policy)) return this.checks.refusal(policy);
    const cluster = machine && this.management.clusters.get(clusterKeyOfMachine(machine));
    return cluster?.spec?.paused ? `the Cluster ${keyOf(cluster.metadata)} is paused` : undefined;
  }

  targetKeyOf({ metadata }: RepairRequest): string {
    return metadata.ownerReferences?.some(({ kind }) => kind === 'Machine') ? keyOf(metadata) : '';
  }

  inherits(request: RepairRequest, policy: RemediationPolicy): boolean {
    const { annotations, ownerReferences } = request.metadata;
    const key = keyOf(request.metadata);
    const [machine, event] = [this.management.machines.get(key), this.targets.eventOf(key)];
    return (
      isImportedCheck(policy) &&
      event !== undefined &&
      selects(policy, event) &&
      annotations?.[CLONED_FROM] !== undefined &&
      ownerReferences?.some(({ uid }) => uid === machine?.metadata.uid) === true &&
      policy.spec.steps.some(({ template }) => template && isMadeFrom(request, template))
    );
  }

  locate(step: TemplateStep, machine: Machine): TemplateStep {
    return { ...step, namespace: machine.metadata.namespace };
  }

  draft({ target }: DueStep<Machine>, { apiVersion, kind, metadata, spec }: Template): RequestMetadata {
    const { labels, annotations } = spec.template.metadata ?? {};
    return {
      namespace: target.metadata.namespace,
      name: target.metadata.name,
      labels: { ...labels, [CLUSTER_NAME]: clusterNameOf(target) },
      annotations: {
        ...annotations,
        [CLONED_FROM]: metadata.name,
        'cluster.x-k8s.io/cloned-from-groupkind': `${kind}.${groupOf(apiVersion)}`,
      },
      ownerReferences: [ownerReferenceTo(target)],
    };
  }

  async report(due: DueStep<Machine>, { reason, message }: { reason: string; message: string }): Promise<void> {
    const isCreated = reason === REQUEST_CREATED;
    const mark: Mark = { type: EXTERNAL, status: 'False', reason: isCreated ? WAITING : reason, message, style: 'new' };
    await this.#edit(due.target, () => ({ set: [unhealthyMark(due.verdict), mark] }));
    if (isCreated) this.#announce(due);
    else this.bridge.recorder.warn(asManaged(due.target), { reason, message });
  }

  async markForOwner(due: DueStep<Machine>): Promise<StepResult> {
    const { target, verdict } = due;
    if (verdict.standing !== 'unhealthy') return retry('it is not unhealthy by the clock of its bridge');
    if (!(await this.#edit(target, (machine) => ({ set: [unhealthyMark(verdict), ...ownerMarks(machine)] }))))
      return retry('the Machine is gone');
    this.#announce(due);
    return accepted('the Machine is marked for its owner');
  }

  async reconcile({ key, target, evaluations, active, now }: TargetState<Machine>): Promise<number | undefined> {
    if (!target || evaluations.length === 0) return undefined;
    if (evaluations.every(({ verdict }) => verdict.standing === 'healthy')) {
      await this.#edit(target, () => RECOVERED);
      return undefined;
    }
    // Where checks overlap, the worst verdict stands, and they do not overwrite each other.
    const unhealthy = evaluations.filter(({ verdict }) => verdict.standing === 'unhealthy');
    const acting = unhealthy.find(({ policy }) => policy.metadata.name === active?.spec.policy);
    const worst = acting ?? unhealthy[0];
    if (!worst) {
      const { message, dueAt } = evaluations.find(({ verdict }) => verdict.standing === 'pending')?.verdict ?? {};
      if (message)
        this.bridge.recorder.note(asManaged(target), { reason: 'DetectedUnhealthy', message, occasion: `${dueAt}` });
      return undefined;
    }

    const steps = active?.status.steps ?? [];
    const isLeftToOwner =
      active?.spec.steps[steps.length - 1]?.ownerCondition !== undefined &&
      steps.at(-1)?.state === 'accepted' &&
      holds(acting?.policy.status.conditions, 'RemediationAllowed');
    const editOf = (machine: Machine): Edit => ({
      set: [unhealthyMark(worst.verdict), ...(isLeftToOwner ? ownerMarks(machine) : [])],
    });
    if (!patchOf(target, editOf(target), now)) return undefined;
    const evaluatedAt = Math.max(worst.verdict.dueAt, Date.parse(this.targets.eventOf(key)?.time ?? ''));
    if (Math.abs(now - evaluatedAt) < STEP_AWAITED_MS) return evaluatedAt + STEP_AWAITED_MS;
    if ((await this.targets.confirm(key)) !== '') return now + CONFIRM_AGAIN_MS;
    await this.#edit(target, editOf);
    return undefined;
  }

  #edit(target: Machine, editOf: (machine: Machine) => Edit): Promise<boolean> {
    return this.#writer.write(target, (machine) => patchOf(machine, editOf(machine), this.bridge.context.clock.now()));
  }

  #announce({ target, repair, verdict: { message } }: DueStep<Machine>): void {
    const occasion = repair.metadata.uid;
    this.bridge.recorder.note(asManaged(target), { reason: 'MachineMarkedUnhealthy', message, occasion });
  }
}
