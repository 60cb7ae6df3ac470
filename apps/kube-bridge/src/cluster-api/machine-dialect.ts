import type { RemediationPolicy, StepResult } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { clusterNameOf } from '@muster/domain/manifests';
import { isImportedCheck } from '@muster/domain/model';
import { holds, keyOf } from '@muster/platform/kube';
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
import { isIncumbentsPolicy } from '../repairs/machine-checks.ts';
import { MachineRequests } from '../repairs/machine-requests.ts';
import type { Template } from '../repairs/requests.ts';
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
export class MachineDialect extends MachineRequests<Machine, MachineHealthCheck> implements Dialect<Machine> {
  readonly #writer: StatusWriter<Machine>;

  constructor(
    private readonly bridge: Bridge,
    private readonly management: Management,
    checks: Checks<MachineHealthCheck>,
    targets: Targets<Machine>,
  ) {
    super(checks, targets);
    this.#writer = new StatusWriter(management.machines);
  }

  refusal(policy: RemediationPolicy, machine: Machine | undefined): string | undefined {
    if (isImportedCheck(policy)) return this.checks.refusal(policy);
    const cluster = machine && this.management.clusters.get(clusterKeyOfMachine(machine));
    return cluster?.spec?.paused ? `the Cluster ${keyOf(cluster.metadata)} is paused` : undefined;
  }

  override draft(due: DueStep<Machine>, template: Template): RequestMetadata {
    const metadata = super.draft(due, template);
    return { ...metadata, labels: { ...metadata.labels, [CLUSTER_NAME]: clusterNameOf(due.target) } };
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

  async reconcile({
    key,
    target,
    evaluations,
    others,
    active,
    now,
  }: TargetState<Machine>): Promise<number | undefined> {
    if (!target || evaluations.length === 0) return undefined;
    if (evaluations.every(({ verdict }) => verdict.standing === 'healthy')) {
      // Cluster API's marks must stand for as long as a check that it still runs has a cause for them.
      const isContested = others.some((each) => isIncumbentsPolicy(each.policy) && each.verdict.standing !== 'healthy');
      if (!isContested) await this.#edit(target, () => RECOVERED);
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
