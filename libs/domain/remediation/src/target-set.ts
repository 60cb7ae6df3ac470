import type { HealthEvent, RemediationPolicy, RepairCase } from '@muster/contracts';
import { findCondition, matchesSelector, NO_CHECK } from '@muster/domain/model';
import type { Counts } from './budget.ts';
import { targetOf, type FindDependencies } from './target.ts';
import { termsOf, timeOf, type Terms } from './terms.ts';
import { evaluateTarget, type Standing, type Verdict } from './verdict.ts';

export interface EvaluatedTarget {
  readonly event: HealthEvent;
  readonly verdict: Verdict;
}

export interface Newcomer {
  readonly uid: string;
  readonly workload: string;
  readonly created: number;
}

export const selects = (
  { metadata, spec }: RemediationPolicy,
  event: Pick<HealthEvent, 'namespace' | 'labels'>,
): boolean => metadata.namespace === event.namespace && matchesSelector(spec.selector, event.labels);

/** One generation of a policy with its targets, by uid. Each change evaluates one target and adjusts the counts. */
export class TargetSet {
  readonly terms: Terms;
  /** Those that are due for repair. */
  readonly unhealthy = new Map<string, EvaluatedTarget>();
  readonly #members = new Map<string, EvaluatedTarget>();
  readonly #standings: Record<Standing, number> = { healthy: 0, pending: 0, unhealthy: 0, unsettled: 0, excluded: 0 };
  /** For each type of condition in a rule, how many targets have it. */
  readonly #withCondition: Map<string, number>;
  readonly #newcomers = new Map<string, Newcomer>();
  #newSince: number;
  /** Every repair under way asks for the counts, and working them out goes through every case. */
  #counted: { readonly cases: readonly RepairCase[]; readonly counts: Counts } | undefined;

  /** Of the policy, only the metadata and spec stay current. */
  constructor(
    readonly policy: RemediationPolicy,
    private readonly dependenciesOf?: FindDependencies,
  ) {
    this.terms = termsOf(policy.spec);
    this.#withCondition = new Map(this.terms.rules.map(({ type }) => [type, 0]));
    this.#newSince = earliestStart(policy.status.cases);
  }

  get size(): number {
    return this.#members.size;
  }

  get(uid: string): EvaluatedTarget | undefined {
    return this.#members.get(uid);
  }

  members(): IterableIterator<EvaluatedTarget> {
    return this.#members.values();
  }

  set(event: HealthEvent, now: number): Verdict {
    const member = { event, verdict: evaluateTarget(targetOf(event, this.dependenciesOf?.(event)), this.terms, now) };
    this.#count(this.#members.get(event.uid), -1);
    this.#members.set(event.uid, member);
    this.#count(member, 1);
    const { uid, workload } = event;
    const created = this.#newSince < Infinity ? timeOf(event.created) : -Infinity;
    if (created >= this.#newSince) this.#newcomers.set(uid, { uid, workload, created });
    return member.verdict;
  }

  delete(uid: string): void {
    this.#count(this.#members.get(uid), -1);
    this.#members.delete(uid);
    this.#newcomers.delete(uid);
  }

  /** A target under repair is not healthy, even if it looks so; nor is one whose replacement has yet to come. */
  counts(cases: readonly RepairCase[]): Counts {
    if (this.#counted?.cases === cases) return this.#counted.counts;
    const { healthy, pending, unhealthy, excluded } = this.#standings;
    const active = cases.filter(({ ended }) => ended === '');
    const awaited = active.filter(({ uid, heir }) => !this.#members.has(uid) && heir === '');
    const recovering = active.filter(({ uid }) => this.get(uid)?.verdict.standing === 'healthy');
    const counts = {
      expected: this.size - excluded + awaited.length,
      healthy: healthy - recovering.length,
      pending,
      unhealthy,
    };
    this.#counted = { cases, counts };
    return counts;
  }

  /** The types of condition that a rule names and no target has. */
  absentConditions(): string[] {
    return this.size === 0
      ? []
      : [...this.#withCondition].flatMap(([type, withCondition]) => (withCondition === 0 ? type : []));
  }

  /** Notes new targets for as long as any of these cases might be looking for a replacement. */
  watchForReplacements(cases: readonly RepairCase[]): void {
    const since = earliestStart(cases);
    if (since === this.#newSince) return;
    this.#newSince = since;
    for (const { uid, created } of this.#newcomers.values()) if (created < since) this.#newcomers.delete(uid);
  }

  newcomers(): Newcomer[] {
    return [...this.#newcomers.values()];
  }

  #count(member: EvaluatedTarget | undefined, step: 1 | -1): void {
    if (!member) return;
    this.#counted = undefined;
    const { event, verdict } = member;
    this.#standings[verdict.standing] += step;
    if (step < 0) this.unhealthy.delete(event.uid);
    else if (verdict.standing === 'unhealthy') this.unhealthy.set(event.uid, member);
    for (const [type, withCondition] of this.#withCondition)
      if (mayHave(event, type)) this.#withCondition.set(type, withCondition + step);
  }
}

function mayHave({ conditions, observed }: HealthEvent, type: string): boolean {
  const condition = findCondition(conditions, type);
  if (condition) return condition.reason !== NO_CHECK;
  return type.startsWith('node/') && observed !== undefined && observed.attachment !== 'found';
}

const earliestStart = (cases: readonly RepairCase[]): number =>
  Math.min(...cases.map(({ started }) => timeOf(started)));
