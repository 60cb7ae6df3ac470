import { kinds, namesIn, type HealthEvent, type RemediationPolicy } from '@muster/contracts';
import { Roster, selects, type Verdict } from '@muster/domain/remediation';

interface RosterPorts {
  now(): number;
  eventsIn(namespace: string): Iterable<HealthEvent>;
  /** A target of the policy has been evaluated anew. A verdict is undefined while it is no target. */
  onVerdict(policyKey: string, uid: string, before: Verdict | undefined, after: Verdict | undefined): void;
}

/** Every policy's roster, by the policy's key, and which policies share targets. */
export class Rosters {
  readonly #byNamespace = new Map<string, Map<string, Roster>>();
  /** For each roster, how many targets it shares with each other one. */
  readonly #shared = new WeakMap<Roster, Map<Roster, number>>();

  constructor(private readonly ports: RosterPorts) {}

  get(key: string): Roster | undefined {
    return this.#byNamespace.get(namesIn(key).namespace)?.get(key);
  }

  /** The keys of the policies that select a workload. */
  policiesOf(namespace: string, uid: string): string[] {
    return [...(this.#byNamespace.get(namespace) ?? [])].flatMap(([key, roster]) => (roster.get(uid) ? key : []));
  }

  policiesWithRepairsDue(namespace: string): string[] {
    return [...(this.#byNamespace.get(namespace) ?? [])].flatMap(([key, { unhealthy }]) =>
      unhealthy.size > 0 ? key : [],
    );
  }

  /** The names of the policies that select any of the roster's targets too. */
  overlapsOf(roster: Roster): string[] {
    return [...(this.#shared.get(roster)?.keys() ?? [])].map(({ policy }) => policy.metadata.name).sort();
  }

  /** Evaluates all of the policy's targets if its spec has changed. Returns the policies whose overlaps may have. */
  setPolicy(key: string, policy: RemediationPolicy | undefined): string[] {
    const { namespace } = namesIn(key);
    const rosters = this.#byNamespace.get(namespace) ?? new Map<string, Roster>();
    const old = rosters.get(key);
    const { uid, generation } = old?.policy.metadata ?? {};
    if (policy && policy.metadata.uid === uid && policy.metadata.generation === generation) {
      old?.watchForReplacements(policy.status.cases);
      return [];
    }

    rosters.delete(key);
    if (old) for (const other of rosters.values()) this.#shared.get(other)?.delete(old);
    if (policy) {
      const roster = new Roster(policy);
      rosters.set(key, roster);
      for (const event of this.ports.eventsIn(namespace))
        if (selects(policy, event)) this.#place(roster, event.uid, event);
    }
    if (rosters.size > 0) this.#byNamespace.set(namespace, rosters);
    else this.#byNamespace.delete(namespace);
    return [key, ...rosters.keys()];
  }

  /** `event` is undefined once the workload is gone. */
  setWorkload(namespace: string, uid: string, event: HealthEvent | undefined): void {
    for (const roster of this.#byNamespace.get(namespace)?.values() ?? []) {
      const isTarget = event !== undefined && selects(roster.policy, event);
      if (isTarget || roster.get(uid)) this.#place(roster, uid, isTarget ? event : undefined);
    }
  }

  /** Evaluates a target again, because time has passed. */
  reevaluate(key: string, uid: string): void {
    const roster = this.get(key);
    const member = roster?.get(uid);
    if (roster && member) this.#place(roster, uid, member.event);
  }

  #place(roster: Roster, uid: string, event: HealthEvent | undefined): void {
    const before = roster.get(uid)?.verdict;
    const after = event && roster.set(event, this.ports.now());
    if (!after) roster.delete(uid);
    if (!before !== !after) this.#share(roster, uid, after ? 1 : -1);
    this.ports.onVerdict(kinds.RemediationPolicy.keyOf(roster.policy), uid, before, after);
  }

  #share(roster: Roster, uid: string, step: 1 | -1): void {
    for (const [key, other] of this.#byNamespace.get(roster.policy.metadata.namespace) ?? []) {
      const verdict = other === roster ? undefined : other.get(uid)?.verdict;
      if (!verdict) continue;
      this.#count(roster, other, step);
      this.#count(other, roster, step);
      this.ports.onVerdict(key, uid, verdict, verdict);
    }
  }

  #count(roster: Roster, other: Roster, step: 1 | -1): void {
    const shared = this.#shared.get(roster) ?? new Map<Roster, number>();
    const count = (shared.get(other) ?? 0) + step;
    if (count > 0) shared.set(other, count);
    else shared.delete(other);
    this.#shared.set(roster, shared);
  }
}
