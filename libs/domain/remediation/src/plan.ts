import { kinds, type HealthEvent, type Remediation, type RemediationPolicy, type RepairBrake } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { findCondition, type Cause } from '@muster/domain/model';
import { evaluateBudget, type Counts } from './budget.ts';
import { reviewCases } from './cases.ts';
import { casesByUid, chooseRepairs } from './choose.ts';
import { TargetIndex } from './indexes.ts';
import { holdsOn, limitsOn, obstaclesTo, type PolicyFacts } from './obstacles.ts';
import { isActive } from './record.ts';
import { TargetSet, type EvaluatedTarget } from './target-set.ts';
import { warningFor } from './status.ts';
import type { FindDependencies } from './target.ts';
import type { Standing } from './verdict.ts';

/** The fleet at one moment. */
export interface Snapshot {
  readonly events: readonly HealthEvent[];
  readonly repairs: readonly Remediation[];
  readonly brake: RepairBrake | undefined;
  readonly dependenciesOf?: FindDependencies;
  readonly now: number;
}

export interface TargetPlan {
  readonly event: HealthEvent;
  readonly standing: Standing;
  /** What counts against it. */
  readonly message: string;
  /** When it becomes unhealthy, if it is pending. */
  readonly dueAt: string;
  /** Its active repair. */
  readonly repair: Remediation | undefined;
  /** Whether a repair would start now. */
  readonly remediate: boolean;
  /** What keeps one from starting, or would if it were due. */
  readonly causes: readonly Cause[];
}

export interface PolicyPlan {
  readonly expected: number;
  readonly currentHealthy: number;
  /** Whether the budget is open. */
  readonly remediationAllowed: boolean;
  /** The budget's numbers, in words. */
  readonly budget: string;
  readonly warnings: readonly string[];
  readonly targets: readonly TargetPlan[];
}

/** Gives what the service would make of a policy, by the same decisions. A dry run is planned as if it were none. */
export function plannerFor({
  events,
  repairs,
  brake,
  dependenciesOf,
  now,
}: Snapshot): (policy: RemediationPolicy) => PolicyPlan {
  const index = new TargetIndex<HealthEvent>((event) => (event.state === 'removed' ? undefined : event));
  for (const [position, event] of events.entries()) index.move(String(position), undefined, event);
  const byKey = new Map(repairs.map((repair) => [kinds.Remediation.keyOf(repair), repair]));
  const active = activeByUid(repairs);

  return (stored) => {
    const targetSet = new TargetSet(stored, dependenciesOf);
    for (const event of index.selectedBy(stored).flatMap((position) => events[Number(position)] ?? []))
      targetSet.set(event, now);
    const { policy } = reviewCases({ policy: withoutDryRun(stored), targetSet, brake, now }, (name) =>
      byKey.get(kinds.Remediation.key(stored.metadata.namespace, name)),
    );
    const facts: PolicyFacts = { policy, targetSet, brake, now };
    return { ...planTargetSet(facts, active), warnings: [warningFor(facts) ?? []].flat() };
  };
}

const activeByUid = (repairs: readonly Remediation[]): Map<string, Remediation> =>
  new Map(repairs.filter(isActive).map((repair) => [repair.spec.workloadUid, repair]));

/**
 * The plan for some targets, whatever the size of the fleet: all that concerns the others is taken from the policy's
 * record, which may trail by a moment. Only their own repairs are needed.
 */
export function planTargets(
  stored: RemediationPolicy,
  events: readonly HealthEvent[],
  { repairs, brake, dependenciesOf, now }: Omit<Snapshot, 'events'>,
): PolicyPlan {
  const targetSet = new RecordedTargetSet(stored, dependenciesOf);
  for (const event of events) targetSet.set(event, now);
  const warning = findCondition(stored.status.conditions, 'UnusedRules');
  const warnings = warning?.status === 'True' ? [warning.message] : [];
  return { ...planTargetSet({ policy: withoutDryRun(stored), targetSet, brake, now }, activeByUid(repairs)), warnings };
}

class RecordedTargetSet extends TargetSet {
  override counts(): Counts {
    const { expected, currentHealthy, pending, unhealthy } = this.policy.status;
    return { expected, healthy: currentHealthy, pending, unhealthy };
  }
}

const withoutDryRun = (policy: RemediationPolicy): RemediationPolicy => ({
  ...policy,
  spec: { ...policy.spec, dryRun: false },
});

function planTargetSet(facts: PolicyFacts, active: ReadonlyMap<string, Remediation>): Omit<PolicyPlan, 'warnings'> {
  const { policy, targetSet } = facts;
  const choice = chooseRepairs(facts, {
    mayRepair: ({ uid }) => !active.has(uid),
    identify: () => ({ repair: '', repairUid: '' }),
  });
  const chosen = new Set(choice.chosen);
  const after = { ...facts, policy: choice.policy };
  const general = [...holdsOn(after), ...limitsOn(after)];

  const cases = casesByUid(policy);
  const causesOf = (member: EvaluatedTarget): Cause[] => {
    const obstacles = [...general, ...obstaclesTo(member, cases.get(member.event.uid), after)];
    return obstacles.map(({ reason, message, cure }) => ({ reason, message, cure }));
  };
  const targets = [...targetSet.members()].map((member): TargetPlan => {
    const { event, verdict } = member;
    const { standing, message } = verdict;
    const repair = active.get(event.uid);
    const isWaiting = (standing === 'pending' || standing === 'unhealthy') && !repair && !chosen.has(event);
    const dueAt = standing === 'pending' ? formatTime(verdict.dueAt) : '';
    return {
      event,
      standing,
      message,
      dueAt,
      repair,
      remediate: chosen.has(event),
      causes: isWaiting ? causesOf(member) : [],
    };
  });

  const counts = targetSet.counts(policy.status.cases);
  const { isOpen, message } = evaluateBudget(policy.spec, counts);
  return {
    expected: counts.expected,
    currentHealthy: counts.healthy,
    remediationAllowed: isOpen,
    budget: message,
    targets,
  };
}
