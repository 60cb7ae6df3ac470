import { kinds, namesIn, type HealthEvent, type RemediationPolicy } from '@muster/contracts';
import { TargetSet, selects, type PolicyFacts, type Verdict } from '@muster/domain/remediation';
import type { Ports } from './ports.ts';

/** A target of the policy has been evaluated anew. A verdict is undefined while it is no target. */
type OnVerdict = (policyKey: string, uid: string, before: Verdict | undefined, after: Verdict | undefined) => void;

/** Every policy's target set, by the policy's key, and which policies share targets. */
export class TargetSets {
  readonly #byNamespace = new Map<string, Map<string, TargetSet>>();
  /** For each set, how many targets it shares with each other one. */
  readonly #shared = new WeakMap<TargetSet, Map<TargetSet, number>>();

  constructor(
    private readonly ports: Ports,
    private readonly onVerdict: OnVerdict,
  ) {}

  /** Undefined if the policy is gone, or its targets have yet to be read. */
  factsOf(policy: RemediationPolicy | undefined): PolicyFacts | undefined {
    const targetSet = policy && this.#get(kinds.RemediationPolicy.keyOf(policy));
    return policy && targetSet && { policy, targetSet, brake: this.ports.brake(), now: this.ports.now() };
  }

  /** The keys of the namespace's policies whose targets pass the test. */
  policiesWhere(namespace: string, test: (targetSet: TargetSet) => boolean): string[] {
    return [...(this.#byNamespace.get(namespace) ?? [])].flatMap(([key, targetSet]) => (test(targetSet) ? key : []));
  }

  /** The names of the policies that select any of the set's targets too. */
  overlapsOf(targetSet: TargetSet): string[] {
    return [...(this.#shared.get(targetSet)?.keys() ?? [])].map(({ policy }) => policy.metadata.name).sort();
  }

  /** Evaluates all of the policy's targets if its spec has changed. Returns the policies whose overlaps may have. */
  setPolicy(key: string, policy: RemediationPolicy | undefined): string[] {
    const { namespace } = namesIn(key);
    const targetSets = this.#byNamespace.get(namespace) ?? new Map<string, TargetSet>();
    const old = targetSets.get(key);
    const { uid, generation } = old?.policy.metadata ?? {};
    if (policy && policy.metadata.uid === uid && policy.metadata.generation === generation) {
      old?.watchForReplacements(policy.status.cases);
      return [];
    }

    targetSets.delete(key);
    if (old) for (const other of targetSets.values()) this.#shared.get(other)?.delete(old);
    if (policy) {
      const targetSet = new TargetSet(policy);
      targetSets.set(key, targetSet);
      for (const event of this.ports.eventsIn(namespace))
        if (selects(policy, event)) this.#place(targetSet, event.uid, event);
    }
    if (targetSets.size > 0) this.#byNamespace.set(namespace, targetSets);
    else this.#byNamespace.delete(namespace);
    return [key, ...targetSets.keys()];
  }

  /** `event` is undefined once the workload is gone. */
  setWorkload(namespace: string, uid: string, event: HealthEvent | undefined): void {
    for (const targetSet of this.#byNamespace.get(namespace)?.values() ?? []) {
      const isTarget = event !== undefined && selects(targetSet.policy, event);
      if (isTarget || targetSet.get(uid)) this.#place(targetSet, uid, isTarget ? event : undefined);
    }
  }

  /** Evaluates a target again, because time has passed. */
  reevaluate(key: string, uid: string): void {
    const targetSet = this.#get(key);
    const member = targetSet?.get(uid);
    if (targetSet && member) this.#place(targetSet, uid, member.event);
  }

  #get(key: string): TargetSet | undefined {
    return this.#byNamespace.get(namesIn(key).namespace)?.get(key);
  }

  #place(targetSet: TargetSet, uid: string, event: HealthEvent | undefined): void {
    const before = targetSet.get(uid)?.verdict;
    const after = event && targetSet.set(event, this.ports.now());
    if (!after) targetSet.delete(uid);
    if (!before !== !after) this.#share(targetSet, uid, after ? 1 : -1);
    this.onVerdict(kinds.RemediationPolicy.keyOf(targetSet.policy), uid, before, after);
  }

  #share(targetSet: TargetSet, uid: string, step: 1 | -1): void {
    for (const [key, other] of this.#byNamespace.get(targetSet.policy.metadata.namespace) ?? []) {
      const verdict = other === targetSet ? undefined : other.get(uid)?.verdict;
      if (!verdict) continue;
      this.#count(targetSet, other, step);
      this.#count(other, targetSet, step);
      this.onVerdict(key, uid, verdict, verdict);
    }
  }

  #count(targetSet: TargetSet, other: TargetSet, step: 1 | -1): void {
    const shared = this.#shared.get(targetSet) ?? new Map<TargetSet, number>();
    const count = (shared.get(other) ?? 0) + step;
    if (count > 0) shared.set(other, count);
    else shared.delete(other);
    this.#shared.set(targetSet, shared);
  }
}
