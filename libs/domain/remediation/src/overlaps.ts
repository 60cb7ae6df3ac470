/** The targets that exactly these policies select. */
interface Cohort {
  readonly id: string;
  readonly policies: readonly string[];
  size: number;
}

/**
 * Which policies select each target, and so which share any. Targets of the same policies are counted together, since
 * counting each pair of policies for each target would cost the square of their number.
 */
export class Overlaps {
  readonly #cohorts = new Map<string, Cohort>();
  readonly #byTarget = new Map<string, Cohort>();
  readonly #byPolicy = new Map<string, Set<Cohort>>();
  readonly #others = new Map<string, readonly string[]>();

  /** `onChange` is called with each policy whose `othersOf` may have changed. */
  constructor(private readonly onChange: (policy: string) => void = () => undefined) {}

  policiesOf(uid: string): readonly string[] {
    return this.#byTarget.get(uid)?.policies ?? [];
  }

  /** The policies that select any of this one's targets too, in order. */
  othersOf(policy: string): readonly string[] {
    let others = this.#others.get(policy);
    if (others) return others;
    const all = new Set([...(this.#byPolicy.get(policy) ?? [])].flatMap(({ policies }) => policies));
    all.delete(policy);
    others = [...all].sort();
    if (all.size > 0) this.#others.set(policy, others);
    return others;
  }

  /** Says anew which policies select each of these targets. `edit` is asked once for those that have the same. */
  update(uids: Iterable<string>, edit: (policies: readonly string[]) => readonly string[]): void {
    const successors = new Map<Cohort | undefined, Cohort | undefined>();
    for (const uid of uids) {
      const from = this.#byTarget.get(uid);
      if (!successors.has(from)) successors.set(from, this.#cohortOf(edit(from?.policies ?? [])));
      const to = successors.get(from);
      if (from) from.size--;
      if (to) to.size++;
      if (to) this.#byTarget.set(uid, to);
      else this.#byTarget.delete(uid);
    }
    for (const from of successors.keys()) if (from?.size === 0) this.#file(from, false);
  }

  #cohortOf(given: readonly string[]): Cohort | undefined {
    if (given.length === 0) return undefined;
    const policies = given.toSorted();
    const id = policies.join(' ');
    return this.#cohorts.get(id) ?? this.#file({ id, policies, size: 0 }, true);
  }

  #file(cohort: Cohort, isKept: boolean): Cohort {
    if (isKept) this.#cohorts.set(cohort.id, cohort);
    else this.#cohorts.delete(cohort.id);
    for (const policy of cohort.policies.length > 1 ? cohort.policies : []) {
      const cohorts = this.#byPolicy.get(policy) ?? new Set();
      if (isKept) cohorts.add(cohort);
      else cohorts.delete(cohort);
      if (cohorts.size > 0) this.#byPolicy.set(policy, cohorts);
      else this.#byPolicy.delete(policy);
      this.#others.delete(policy);
      this.onChange(policy);
    }
    return cohort;
  }
}
