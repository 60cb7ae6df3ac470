import { kinds, type HealthEvent, type RemediationPolicy, type RepairCase } from '@muster/contracts';
import {
  chooseRepairs,
  isActive,
  isOpen,
  nameRepair,
  openRepair,
  reviewCases,
  withStatus,
  type Choice,
} from '@muster/domain/remediation';
import type { Confirmations } from './confirmations.ts';
import type { Ports } from './ports.ts';
import type { TargetSets } from './target-sets.ts';

/** How long a target that nobody confirms is passed over. */
export const UNCONFIRMED_MS = 500;
/** The pause before the next in line gets its chance. */
const NEXT_IN_LINE_MS = 20;

type BlockedTargets = Map<string, { readonly message: string; readonly until: number }>;

/** Reserves slots on a policy's record, keeps its status, and writes the record of each repair that has a slot. */
export class PolicyPass {
  /** By the policy's key, then by the target's uid. */
  readonly #blocked = new Map<string, BlockedTargets>();
  /** Policies with due targets yet to be asked about. Their blocked targets stay so, or the back of a long line would starve. */
  readonly #midRound = new Set<string>();
  /** By the key of an active repair: the policies that have a due target of its workload's name. */
  readonly #waiting = new Map<string, Set<string>>();

  constructor(
    private readonly ports: Ports,
    private readonly targetSets: TargetSets,
    private readonly confirmations: Confirmations,
  ) {}

  /** Returns when to run again. */
  async run(key: string): Promise<number> {
    const { ports } = this;
    const blocked: BlockedTargets = this.#blocked.get(key) ?? new Map<never, never>();
    // One that lies too far ahead is from before the clock was set back.
    const isOver = (until: number): boolean => until <= ports.now() || until > ports.now() + UNCONFIRMED_MS;
    if (!this.#midRound.delete(key)) for (const [uid, { until }] of blocked) if (isOver(until)) blocked.delete(uid);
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
      const facts = this.targetSets.factsOf(choice?.policy);
      if (!choice || !facts) return current;
      // A lease that is renewed late does not end the term, so nothing else would run this pass again.
      wakeAt = facts.now + UNCONFIRMED_MS;
      if (!ports.isLeading()) return current;
      if (isAnyPassedOver) this.#midRound.add(key);
      const [firstBlocked] = blocked.values();
      const retryAt = isAnyPassedOver ? facts.now + NEXT_IN_LINE_MS : (firstBlocked?.until ?? Infinity);
      wakeAt = Math.min(choice.wakeAt, retryAt);
      return withStatus(facts, this.targetSets.overlapsOf(key), firstBlocked?.message);
    });
    if (policy) await Promise.all(policy.status.cases.filter(isOpen).map((own) => this.#open(policy, own)));
    return wakeAt;
  }

  /** The policies that have waited for a repair, which has now ended. */
  takeWaiting(repairKey: string): Iterable<string> {
    const waiting = this.#waiting.get(repairKey) ?? [];
    this.#waiting.delete(repairKey);
    return waiting;
  }

  #waitsForRepair(policy: RemediationPolicy, { namespace, workload }: HealthEvent): boolean {
    const repair = this.ports.repairsOf(namespace, workload).find(isActive);
    if (!repair) return false;
    const key = kinds.Remediation.keyOf(repair);
    this.#waiting.set(key, (this.#waiting.get(key) ?? new Set<string>()).add(kinds.RemediationPolicy.keyOf(policy)));
    return true;
  }

  #choose(stored: RemediationPolicy | undefined, isTrusted: (event: HealthEvent) => boolean): Choice | undefined {
    const { ports } = this;
    const facts = this.targetSets.factsOf(stored);
    if (!facts) return undefined;
    const { namespace } = facts.policy.metadata;
    const keyOf = (name: string): string => kinds.Remediation.key(namespace, name);
    const wasUsed = (name: string): boolean => ports.repairs.sequenceOf(keyOf(name)) > 0;

    const review = reviewCases(
      facts,
      (name) => ports.repairs.get(keyOf(name)) ?? (wasUsed(name) ? 'deleted' : undefined),
    );
    const choice = chooseRepairs(
      { ...facts, policy: review.policy },
      {
        mayRepair: (event) => !this.#waitsForRepair(facts.policy, event) && isTrusted(event),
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
      const facts = this.targetSets.factsOf(policy);
      return facts && repairs.sequenceOf(key) === 0 ? openRepair(own, facts) : current;
    });
  }
}
