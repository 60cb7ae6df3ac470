import type { Remediation, RemediationPolicy, RepairCase } from '@muster/contracts';
import { formatTime, HOUR } from '@muster/contracts/core';
import { evaluateBudget } from './budget.ts';
import type { PolicyFacts } from './obstacles.ts';
import type { Newcomer } from './target-set.ts';
import { isLost } from './target.ts';
import { timeOf } from './terms.ts';
import { DEPENDENCY_DOWN } from './verdict.ts';

/** How long after a target has gone a newcomer still inherits its attempts. */
const INHERITANCE_MS = HOUR;

/** A repair's record, `deleted` if it is no more, or undefined if it is yet to be written. */
type FindRepair = (name: string) => Remediation | 'deleted' | undefined;

/** Brings a policy's record up to date: frees the slots of ended repairs, follows replacements, and notes storms. */
export function reviewCases(facts: PolicyFacts, findRepair: FindRepair): { policy: RemediationPolicy; wakeAt: number } {
  const { policy, targetSet, now } = facts;
  const { spec, status } = policy;
  const released = status.cases.map((each) => release(each, findRepair(each.repair), facts));
  const ends = released.filter(
    (each, index) => each !== status.cases[index] && each.attempts === status.cases[index]?.attempts,
  );
  const lastActivity = [status.lastActivity, ...ends.map(({ ended }) => ended)].sort().at(-1) ?? '';

  const followed = findReplacements(released, facts).map((each) => follow(each, facts));
  const cases = followed.filter((each) => now < forgetAt(each, facts));
  const storm = evaluateBudget(spec, targetSet.counts(cases)).isExceeded;
  const stormEnded = status.storm && !storm ? formatTime(now) : status.stormEnded;
  return {
    policy: { ...policy, status: { ...status, cases, lastActivity, storm, stormEnded } },
    wakeAt: Math.min(...cases.map((each) => forgetAt(each, facts))),
  };
}

/** A repair that is under way becomes the workload's first. */
export function forgetAttempts(policy: RemediationPolicy, workload: string): RemediationPolicy {
  const cases = policy.status.cases.flatMap((own) =>
    own.workload !== workload ? own : own.ended === '' ? { ...own, attempts: 1 } : [],
  );
  return { ...policy, status: { ...policy.status, cases } };
}

function release(own: RepairCase, repair: ReturnType<FindRepair>, { targetSet, now }: PolicyFacts): RepairCase {
  if (own.ended !== '' || repair === undefined) return own;
  if (repair === 'deleted') return { ...own, ended: formatTime(now) };
  // Another policy was quicker to write the record of that name.
  if (repair.metadata.uid !== own.repairUid)
    return { ...own, ended: formatTime(now), attempts: own.attempts - 1, dryRun: false };
  const { outcome, ended, steps } = repair.status;
  if (outcome === '') return own;
  const isExcused = targetSet.get(own.uid)?.verdict.reason === DEPENDENCY_DOWN;
  const wasAttempt = (steps.length > 0 && !isExcused) || own.dryRun;
  return { ...own, ended, attempts: wasAttempt ? own.attempts : own.attempts - 1 };
}

/** A target that is gone or lost is taken to be replaced by a workload that came after its repair began. */
function findReplacements(cases: readonly RepairCase[], { targetSet }: PolicyFacts): RepairCase[] {
  const taken = new Set(cases.flatMap(({ uid, heir }) => [uid, heir]));
  let free: Newcomer[] | undefined;
  return cases.map((own) => {
    const target = targetSet.get(own.uid)?.event;
    const isReplaceable = !own.dryRun && (!target || (own.ended === '' && isLost(target)));
    if (!isReplaceable) return own.heir === '' ? own : { ...own, heir: '' };
    if (targetSet.get(own.heir)) return own;
    free ??= targetSet.newcomers().filter(({ uid }) => !taken.has(uid));
    const started = timeOf(own.started);
    const first = free.findIndex(({ created }) => created >= started);
    if (first < 0) return own.heir === '' ? own : { ...own, heir: '' };
    const namesake = free.findIndex(({ created, workload }) => created >= started && workload === own.workload);
    const [replacement] = free.splice(Math.max(first, namesake), 1);
    return { ...own, heir: replacement?.uid ?? '' };
  });
}

/** Once a repair has ended, its case passes to the replacement, and keeps track of how long that has been healthy. */
function follow(own: RepairCase, { targetSet, now }: PolicyFacts): RepairCase {
  if (own.ended === '') return own;
  const member = targetSet.get(own.uid) ?? targetSet.get(own.heir);
  if (!member) return own;
  const healthySince = member.verdict.standing === 'healthy' ? own.healthySince || formatTime(now) : '';
  return { ...own, workload: member.event.workload, uid: member.event.uid, heir: '', healthySince };
}

function forgetAt(own: RepairCase, { policy, targetSet }: PolicyFacts): number {
  if (own.ended === '') return Infinity;
  const { maxAttempts, backoffMs, shortestBackoffMs, stableMs } = targetSet.terms;
  const isThere = targetSet.get(own.uid) !== undefined;
  // A dry run is recorded once for each failure.
  if (own.dryRun) return policy.spec.dryRun && isThere && own.healthySince === '' ? Infinity : -Infinity;
  if (own.attempts === 0) return -Infinity;
  if (maxAttempts === Infinity && backoffMs === 0)
    return shortestBackoffMs > 0 ? timeOf(own.ended) + shortestBackoffMs : -Infinity;
  if (!isThere) return timeOf(own.ended) + INHERITANCE_MS;
  return own.healthySince === '' ? Infinity : timeOf(own.healthySince) + stableMs;
}
