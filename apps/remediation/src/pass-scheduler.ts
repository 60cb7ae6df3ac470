import { kinds, type HealthEvent, type Remediation, type RemediationPolicy } from '@muster/contracts';
import { isActive, type Verdict } from '@muster/domain/remediation';
import { Confirmations } from './confirmations.ts';
import { PolicyPass } from './policy-pass.ts';
import type { Ports } from './ports.ts';
import { policyKeyOf, RepairPass } from './repair-pass.ts';
import { TargetSets } from './target-sets.ts';

/** A change that makes no repair due only moves counts, so a burst of them is stored once. */
const MERGE_MS = 100;

/** Asks for passes. Those of one key run one at a time. */
interface Schedule {
  policy(key: string, delayMs: number): void;
  repair(key: string): void;
  /** Replaces the time at which `onDue` is called for the target. */
  target(policyKey: string, uid: string, at: number | undefined): void;
}

/** Turns each change in the store into the few passes that it can affect. */
export class PassScheduler {
  readonly #targetSets: TargetSets;
  readonly #policyPass: PolicyPass;
  readonly #repairPass: RepairPass;
  /** By a policy's key, then by the uid of a target or replacement: the key of its active repair. */
  readonly #active = new Map<string, Map<string, string>>();

  constructor(
    private readonly ports: Ports,
    private readonly schedule: Schedule,
  ) {
    this.#targetSets = new TargetSets(ports, {
      onVerdict: (...change) => this.#onVerdict(...change),
      onOverlap: (key) => schedule.policy(key, MERGE_MS),
    });
    const confirmations = new Confirmations(ports);
    this.#policyPass = new PolicyPass(ports, this.#targetSets, confirmations);
    this.#repairPass = new RepairPass(ports, this.#targetSets, confirmations);
  }

  /** Returns when to run again. */
  async passPolicy(key: string): Promise<number> {
    const wakeAt = await this.#policyPass.run(key);
    for (const [uid, repairKey] of this.#active.get(key) ?? []) {
      // Any that has yet to get a step through, or that has a replacement, may be waiting for the budget or the brake.
      const { spec, status } = this.ports.repairs.get(repairKey) ?? {};
      const state = status?.steps.at(-1)?.state;
      if ((state !== 'accepted' && state !== 'running') || uid !== spec?.workloadUid) this.schedule.repair(repairKey);
    }
    return wakeAt;
  }

  passRepair(key: string): Promise<number> {
    return this.#repairPass.run(key);
  }

  onDue(policyKey: string, uid: string): void {
    this.#targetSets.reevaluate(policyKey, uid);
  }

  onWorkload(previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    if (previous && previous.uid !== current?.uid) this.#targetSets.setWorkload(previous.uid, undefined);
    if (current) this.#targetSets.setWorkload(current.uid, current);
  }

  onPolicy(key: string, policy: RemediationPolicy | undefined): void {
    const before = this.#active.get(key) ?? new Map<string, string>();
    const after = activeRepairsOf(policy);
    if (policy) this.#active.set(key, after);
    else this.#active.delete(key);
    const isRedefined = this.#targetSets.setPolicy(key, policy);
    this.schedule.policy(key, isRedefined ? 0 : MERGE_MS);
    for (const [uid, repairKey] of [...before, ...after]) {
      if (isRedefined || before.get(uid) !== after.get(uid)) this.schedule.repair(repairKey);
    }
  }

  onRepair(key: string, repair: Remediation | undefined): void {
    if (!repair) return;
    if (isActive(repair)) this.schedule.repair(key);
    if (isActive(repair) && repair.status.steps.length > 0) return;
    // Another policy may have been waiting for the target, or have reserved the same name.
    const others = this.#targetSets.policiesOf(repair.spec.workloadUid);
    for (const policyKey of [policyKeyOf(repair), ...others]) this.schedule.policy(policyKey, 0);
    // The name may have passed to a new workload, which any policy may select.
    if (!isActive(repair))
      for (const policyKey of this.#policyPass.takeWaiting(key)) this.schedule.policy(policyKey, 0);
  }

  onBrake(): void {
    for (const key of this.#active.keys()) this.schedule.policy(key, 0);
  }

  #onVerdict(key: string, uid: string, before: Verdict | undefined, after: Verdict | undefined): void {
    if (before?.wakeAt !== undefined || after?.wakeAt !== undefined) this.schedule.target(key, uid, after?.wakeAt);
    const isNewlyDue = after?.standing === 'unhealthy' && before?.standing !== 'unhealthy';
    this.schedule.policy(key, isNewlyDue ? 0 : MERGE_MS);
    const repairKey = this.#active.get(key)?.get(uid);
    if (repairKey !== undefined) this.schedule.repair(repairKey);
  }
}

function activeRepairsOf(policy: RemediationPolicy | undefined): Map<string, string> {
  const active = new Map<string, string>();
  for (const { uid, heir, repair, ended } of policy?.status.cases ?? []) {
    if (!policy || ended !== '') continue;
    const key = kinds.Remediation.key(policy.metadata.namespace, repair);
    active.set(uid, key);
    if (heir !== '') active.set(heir, key);
  }
  return active;
}
