import { apiCalls, type RemediationPolicy, type Step, type StepResult } from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import { isImportedCheck } from '@muster/domain/model';
import { wouldOnlyDeleteUnowned } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { holds, keyOf } from '@muster/platform/kube';
import { call } from '@muster/platform/nats';
import type { Bridge } from '../adapter.ts';
import type { Checks } from '../repairs/checks.ts';
import { asManaged, REQUEST_CREATED, type Dialect, type DueStep, type TargetState } from '../repairs/dialect.ts';
import { accepted, failed, retry } from '../repairs/dispatcher.ts';
import { MachineRequests } from '../repairs/machine-requests.ts';
import type { Targets } from '../repairs/targets.ts';
import type { Machine, MachineHealthCheck } from './types.ts';

/** The bare-metal provider power-cycles a Machine that has it, and then removes it. */
const POWER_CYCLE = 'host.metal3.io/external-remediation';
const HAS_FAILED = 'the Machine has failed, which no power cycle mends';
const UNOWNED = 'the Machine has no controller that would replace it, so it is not deleted';
const TRY_AGAIN_MS = 2 * SECOND;

const hasFailed = ({ status }: Machine): boolean => status?.phase === 'Failed';
const isPowerCycling = ({ metadata }: Machine): boolean => metadata.annotations?.[POWER_CYCLE] !== undefined;

/** Repairs as OpenShift's own controller does. It writes no verdict on a Machine. */
export class MachineDialect extends MachineRequests<Machine, MachineHealthCheck> implements Dialect<Machine> {
  constructor(
    private readonly term: Term,
    private readonly bridge: Bridge,
    checks: Checks<MachineHealthCheck>,
    targets: Targets<Machine>,
  ) {
    super(checks, targets);
  }

  refusal(policy: RemediationPolicy): string | undefined {
    return isImportedCheck(policy) ? this.checks.refusal(policy) : undefined;
  }

  report({ target, repair }: DueStep<Machine>, outcome: { reason: string; message: string }): void {
    const tell = outcome.reason === REQUEST_CREATED ? 'note' : 'warn';
    this.bridge.recorder[tell](asManaged(target), { ...outcome, occasion: repair.metadata.uid });
  }

  markForOwner(): StepResult {
    return failed("OpenShift's Machines are not replaced for a condition; use deleteMachine");
  }

  async actOnMachine(due: DueStep<Machine>, step: Step): Promise<StepResult> {
    if (due.verdict.standing !== 'unhealthy') return retry('it is not unhealthy by the clock of its bridge');
    if (!this.term.isLeading()) return retry('the bridge is handing over');
    return step.powerCycle ? this.#powerCycle(due) : this.#delete(due);
  }

  async reconcile({ key, target, evaluations, active, now }: TargetState<Machine>): Promise<number | undefined> {
    if (!target) return undefined;
    const note = (reason: string, message: string, dueAt: number): void =>
      this.bridge.recorder.note(asManaged(target), { reason, message, occasion: `${dueAt}` });
    const event = this.targets.eventOf(key);
    for (const { policy, verdict } of evaluations) {
      if (verdict.standing === 'pending') note('DetectedUnhealthy', verdict.message, verdict.dueAt);
      if (verdict.standing === 'unhealthy' && event && wouldOnlyDeleteUnowned(policy, event))
        note('SkippedNoController', UNOWNED, verdict.dueAt);
    }

    const acting = evaluations.find(({ policy }) => policy.metadata.name === active?.spec.policy);
    const record = active?.status.steps.at(-1);
    const isWaiting = record?.state === 'accepted' && active?.spec.steps[active.status.steps.length - 1]?.powerCycle;
    if (!isWaiting || acting?.verdict.standing !== 'unhealthy') return undefined;
    if (hasFailed(target)) {
      const { namespace, name } = active.metadata;
      await call(this.term.bus, apiCalls.failStep, { namespace, repair: name, id: record.id, message: HAS_FAILED });
      return undefined;
    }
    // The provider is done, and it has not helped. The step waits for ever, so it is repeated.
    const isOver = !isPowerCycling(target) && !target.metadata.deletionTimestamp;
    if (!isOver || !holds(acting.policy.status.conditions, 'RemediationAllowed')) return undefined;
    const isConfirmed = (await this.targets.blockingReason(key)) === '';
    if (isConfirmed && this.refusal(acting.policy) === undefined && this.term.isLeading())
      await this.#powerCycle({ ...acting, target, repair: active });
    return now + TRY_AGAIN_MS;
  }

  async #powerCycle(due: DueStep<Machine>): Promise<StepResult> {
    const { target } = due;
    const done = 'the Machine is annotated for a power cycle';
    if (hasFailed(target)) return failed(HAS_FAILED);
    if (isPowerCycling(target)) return accepted(done);
    const metadata = { uid: target.metadata.uid, annotations: { [POWER_CYCLE]: '' } };
    const write = this.bridge.api.patch(this.targets.source, target.metadata, { metadata });
    return this.#settle(due, write, { reason: 'ExternalAnnotationAdded', failure: 'ExternalAnnotationFailed', done });
  }

  async #delete(due: DueStep<Machine>): Promise<StepResult> {
    const { namespace, name, uid, deletionTimestamp } = due.target.metadata;
    const done = `the Machine ${keyOf({ namespace, name })} is being deleted`;
    if (deletionTimestamp) return accepted(done);
    if (this.targets.eventOf(keyOf(due.target.metadata))?.observed?.unowned !== false) return retry(UNOWNED);
    const write = this.bridge.api.delete(this.targets.source, { namespace, name, uid });
    return this.#settle(due, write, { reason: 'MachineDeleted', failure: 'MachineDeletionFailed', done });
  }

  /** Tells how a write went, in OpenShift's events. */
  async #settle(
    { target, repair, verdict }: DueStep<Machine>,
    write: Promise<unknown>,
    { reason, failure, done }: Record<'reason' | 'failure' | 'done', string>,
  ): Promise<StepResult> {
    const { recorder } = this.bridge;
    const occasion = repair.metadata.uid;
    try {
      await write;
    } catch (error) {
      recorder.warn(asManaged(target), { reason: failure, message: messageOf(error), occasion });
      return retry(messageOf(error));
    }
    recorder.note(asManaged(target), { reason, message: `${done}: ${verdict.message}`, occasion });
    return accepted(done);
  }
}
