import { RepairCase, type HealthEvent, type RemediationPolicy } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import {
  freeSlotsOf,
  goesAlone,
  holdsOn,
  limitsOn,
  obstaclesTo,
  type Obstacle,
  type PolicyFacts,
} from './obstacles.ts';
import type { EvaluatedTarget } from './target-set.ts';

export interface Choice {
  /** With a slot reserved for each that is chosen. */
  readonly policy: RemediationPolicy;
  readonly chosen: readonly HealthEvent[];
  /** When an obstacle goes away by itself. */
  readonly wakeAt: number;
}

interface Chooser {
  /** False for a target that must wait for a reason that the policy does not know. */
  mayRepair(event: HealthEvent): boolean;
  identify(event: HealthEvent): Pick<RepairCase, 'repair' | 'repairUid'>;
}

/** The case of which each uid is the target or the replacement. */
export const casesByUid = ({ status }: RemediationPolicy): Map<string, RepairCase> =>
  new Map(status.cases.flatMap((each) => [each.uid, each.heir].map((uid) => [uid, each])));

const longestDueFirst = (a: EvaluatedTarget, b: EvaluatedTarget): number =>
  a.verdict.dueAt - b.verdict.dueAt || (a.event.workload < b.event.workload ? -1 : 1);

/** Starts as many repairs as the policy's limits allow. */
export function chooseRepairs(start: PolicyFacts, chooser: Chooser): Choice {
  let facts = start;
  const chosen: HealthEvent[] = [];
  let wakeAt = Infinity;
  const isClear = (obstacles: readonly Obstacle[]): boolean => {
    for (const { until = Infinity } of obstacles) wakeAt = Math.min(wakeAt, until);
    return obstacles.length === 0;
  };

  if (isClear([...holdsOn(start), ...limitsOn(start)])) {
    const freeSlots = freeSlotsOf(start);
    const cases = casesByUid(start.policy);
    for (const member of [...start.targetSet.unhealthy.values()].sort(longestDueFirst)) {
      const own = cases.get(member.event.uid);
      if (!isClear(obstaclesTo(member, own, facts)) || !chooser.mayRepair(member.event)) continue;
      facts = { ...facts, policy: reserve(member, own, facts, chooser) };
      chosen.push(member.event);
      if (chosen.length >= freeSlots && !isClear(limitsOn(facts))) break;
    }
  }
  return { policy: facts.policy, chosen, wakeAt };
}

function reserve(
  member: EvaluatedTarget,
  own: RepairCase | undefined,
  { policy, now }: PolicyFacts,
  chooser: Chooser,
): RemediationPolicy {
  const { spec, status } = policy;
  const { workload, uid } = member.event;
  const started = formatTime(now);
  const reserved = RepairCase.create({
    ...chooser.identify(member.event),
    workload,
    uid,
    started,
    attempts: (own?.attempts ?? 0) + 1,
    dryRun: spec.dryRun,
    alone: goesAlone(policy, member),
  });
  const cases = (own ? status.cases.toSpliced(status.cases.indexOf(own), 1) : status.cases).concat(reserved);
  return { ...policy, status: { ...status, cases, lastActivity: started } };
}
