import { kinds, namesIn, type HealthEvent, type RemediationPolicy } from '@muster/contracts';
import { Overlaps, PolicyIndex, TargetSet, type PolicyFacts, type Verdict } from '@muster/domain/remediation';
import type { Ports } from './ports.ts';

interface Listener {
  /** A target of the policy has been evaluated anew. A verdict is undefined while it is no target. */
  onVerdict(policyKey: string, uid: string, before: Verdict | undefined, after: Verdict | undefined): void;
  /** The policy may have begun or ceased to share targets with another. */
  onOverlap(policyKey: string): void;
}

/** Every policy's target set, by the policy's key. A change costs only the pairs of policy and target that it touches. */
export class TargetSets {
  readonly #sets = new Map<string, TargetSet>();
  readonly #policies = new PolicyIndex();
  readonly #overlaps = new Overlaps((key) => this.listener.onOverlap(key));

  constructor(
    private readonly ports: Ports,
    private readonly listener: Listener,
  ) {}

  /** Undefined if the policy is gone, or its targets have yet to be read. */
  factsOf(policy: RemediationPolicy | undefined): PolicyFacts | undefined {
    const targetSet = policy && this.#sets.get(kinds.RemediationPolicy.keyOf(policy));
    return policy && targetSet && { policy, targetSet, brake: this.ports.brake(), now: this.ports.now() };
  }

  /** The keys of the policies that select a workload. */
  policiesOf(uid: string): readonly string[] {
    return this.#overlaps.policiesOf(uid);
  }

  /** The names of the policies that select any of this one's targets too. */
  overlapsOf(key: string): string[] {
    return this.#overlaps.othersOf(key).map((other) => namesIn(other).name);
  }

  /** Evaluates all of the policy's targets if its spec has changed, and says whether it has. */
  setPolicy(key: string, policy: RemediationPolicy | undefined): boolean {
    const old = this.#sets.get(key);
    const { uid, generation } = old?.policy.metadata ?? {};
    if (policy && policy.metadata.uid === uid && policy.metadata.generation === generation) {
      old?.watchForReplacements(policy.status.cases);
      return false;
    }

    this.#policies.move(key, old?.policy, policy);
    this.#sets.delete(key);
    const formerUids = [...(old?.members() ?? [])].map(({ event }) => event.uid);
    this.#overlaps.update(formerUids, (keys) => keys.filter((other) => other !== key));
    if (!policy) return true;

    this.#sets.set(key, new TargetSet(policy, this.ports.dependenciesOf));
    const events = this.ports.targetsOf(policy);
    for (const event of events) this.#place(key, event.uid, event);
    this.#overlaps.update(new Set(events.map((event) => event.uid)), (keys) => [...keys, key]);
    return true;
  }

  /** `event` is undefined once the workload is gone. */
  setWorkload(uid: string, event: HealthEvent | undefined): void {
    const keys = new Set(event ? this.#policies.selecting(event) : []);
    for (const key of this.policiesOf(uid)) if (!keys.has(key)) this.#place(key, uid, undefined);
    for (const key of keys) this.#place(key, uid, event);
    this.#overlaps.update([uid], () => [...keys]);
  }

  /** Evaluates a target again, because time has passed. */
  reevaluate(key: string, uid: string): void {
    const member = this.#sets.get(key)?.get(uid);
    if (member) this.#place(key, uid, member.event);
  }

  #place(key: string, uid: string, event: HealthEvent | undefined): void {
    const targetSet = this.#sets.get(key);
    const before = targetSet?.get(uid)?.verdict;
    const after = event && targetSet?.set(event, this.ports.now());
    if (!after) targetSet?.delete(uid);
    this.listener.onVerdict(key, uid, before, after);
  }
}
