import { kinds, type HealthEvent, type RemediationPolicy, type RepairCase } from '@muster/contracts';
import {
  chooseRepairs,
  isActive,
  nameRepair,
  openRepair,
  reviewCases,
  withStatus,
  type Choice,
  type Situation,
} from '@muster/domain/remediation';
import type { Confirmations } from './confirmations.ts';
import type { Ports } from './ports.ts';
import type { Rosters } from './rosters.ts';

/** How long a target that nobody confirms is passed over. */
export const UNCONFIRMED_MS = 500;
/** The pause before the next in line gets its chance. */
const NEXT_IN_LINE_MS = 20;

type BlockedTargets = Map<string, { readonly message: string; readonly until: number }>;

export function situationOf(
  policy: RemediationPolicy | undefined,
  rosters: Rosters,
  ports: Ports,
): Situation | undefined {
  const roster = policy && rosters.get(kinds.RemediationPolicy.keyOf(policy));
  return policy && roster && { policy, roster, brake: ports.brake(), now: ports.now() };
}

/** Reserves slots on a policy's record, keeps its status, and writes the record of each repair that has a slot. */
export class PolicyPass {
  /** By the policy's key, then by the target's uid. */
  readonly #blocked = new Map<string, BlockedTargets>();
  /** Policies with due targets yet to be asked about. Their doubts last, or the back of a long line would starve. */
  readonly #midRound = new Set<string>();

  constructor(
    private readonly ports: Ports,
    private readonly rosters: Rosters,
    private readonly confirmations: Confirmations,
  ) {}

  /** Returns when to run again. */
  async run(key: string): Promise<number> {
    const { ports } = this;
    const blocked: BlockedTargets = this.#blocked.get(key) ?? new Map<never, never>();
    if (!this.#midRound.delete(key))
      for (const [uid, { until }] of blocked) if (until <= ports.now()) blocked.delete(uid);
    const wanted = this.#choose(ports.policies.get(key), ({ uid }) => !blocked.has(uid))?.chosen ?? [];
    const confirmed = new Set<string>();
    await Promise.all(
      wanted.map(async (event) => {
        const message = await this.confirmations.confirmForSlot(event);
        if (message === undefined) confirmed.add(event.uid);
        else
          blocked.set(event.uid, {
            message: `${event.workload} waits: ${message}`,
            until: ports.now() + UNCONFIRMED_MS,
          });
      }),
    );
    if (blocked.size > 0) this.#blocked.set(key, blocked);
    else this.#blocked.delete(key);

    let wakeAt = Infinity;
    const policy = await ports.policies.update(key, (current) => {
      let isAnyPassedOver = false as boolean;
      const choice = this.#choose(current, ({ uid }) => {
        isAnyPassedOver ||= !confirmed.has(uid) && !blocked.has(uid);
        return confirmed.has(uid);
      });
      const situation = situationOf(choice?.policy, this.rosters, ports);
      if (!choice || !situation) return current;
      // A lease that is renewed late does not end the term, so nothing else would run this pass again.
      wakeAt = situation.now + UNCONFIRMED_MS;
      if (!ports.isLeading()) return current;
      if (isAnyPassedOver) this.#midRound.add(key);
      const [blockingReason] = blocked.values();
      wakeAt = Math.min(
        choice.wakeAt,
        isAnyPassedOver ? situation.now + NEXT_IN_LINE_MS : (blockingReason?.until ?? Infinity),
      );
      return withStatus(situation, {
        overlaps: this.rosters.overlapsOf(situation.roster),
        blockingReason: blockingReason?.message,
      });
    });
    await Promise.all(
      (policy?.status.cases ?? []).flatMap((own) => (policy && own.ended === '' ? this.#open(policy, own) : [])),
    );
    return wakeAt;
  }

  #choose(stored: RemediationPolicy | undefined, isTrusted: (event: HealthEvent) => boolean): Choice | undefined {
    const { ports } = this;
    const situation = situationOf(stored, this.rosters, ports);
    if (!situation) return undefined;
    const { namespace } = situation.policy.metadata;
    const keyOf = (name: string): string => kinds.Remediation.key(namespace, name);
    const wasUsed = (name: string): boolean => ports.repairs.sequenceOf(keyOf(name)) > 0;

    const review = reviewCases(
      situation,
      (name) => ports.repairs.get(keyOf(name)) ?? (wasUsed(name) ? 'deleted' : undefined),
    );
    const choice = chooseRepairs(
      { ...situation, policy: review.policy },
      {
        mayRepair: (event) => !ports.repairsOf(namespace, event.workload).some(isActive) && isTrusted(event),
        identify: ({ workload }) => ({
          repair: nameRepair(workload, ports.repairsOf(namespace, workload), wasUsed),
          repairUid: ports.newUid(),
        }),
      },
    );
    return { ...choice, wakeAt: Math.min(choice.wakeAt, review.wakeAt) };
  }

  async #open(policy: RemediationPolicy, own: RepairCase): Promise<void> {
    const { repairs } = this.ports;
    const key = kinds.Remediation.key(policy.metadata.namespace, own.repair);
    if (repairs.sequenceOf(key) > 0) return;
    await repairs.update(key, (current) => {
      const situation = situationOf(policy, this.rosters, this.ports);
      return situation && repairs.sequenceOf(key) === 0 ? openRepair(own, situation) : current;
    });
  }
}
