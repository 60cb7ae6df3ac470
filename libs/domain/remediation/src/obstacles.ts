import type { HealthEvent, RemediationPolicy, RepairBrake, RepairCase } from '@muster/contracts';
import { formatDuration, formatTime } from '@muster/contracts/core';
import { bridgeLossIn, matchesSelector, type Cause } from '@muster/domain/model';
import { evaluateBudget } from './budget.ts';
import type { EvaluatedTarget, TargetSet } from './target-set.ts';
import { targetOf } from './target.ts';
import { backoffAfter, inFlightLimitOf, mostCasesFor, timeOf } from './terms.ts';

export interface Obstacle extends Cause {
  /** When it goes away by itself. */
  readonly until?: number;
}

/** What a policy's decisions rest on. */
export interface PolicyFacts {
  readonly policy: RemediationPolicy;
  readonly targetSet: TargetSet;
  readonly brake: RepairBrake | undefined;
  readonly now: number;
}

const waitUntil = (until: number, now: number, reason: string, what: string, setting: string): Obstacle[] =>
  now < until
    ? [{ reason, message: `${what} until ${formatTime(until)}`, cure: `wait, or lower the policy's ${setting}`, until }]
    : [];

/** The holds that people put on. */
export function pausesOn({ policy: { metadata, spec }, brake }: PolicyFacts): Obstacle[] {
  const found: Obstacle[] = [];
  if (brake?.paused) {
    const message = `all repairs are paused since ${brake.since}${brake.reason === '' ? '' : ` (${brake.reason})`}`;
    found.push({ reason: 'RepairsPaused', message, cure: 'run "muster repairs resume"' });
  }
  if (spec.paused) {
    found.push({ reason: 'Paused', message: `the policy ${metadata.name} is paused`, cure: 'set its paused to false' });
  }
  return found;
}

/** What keeps every step from being sent, of a new repair or of one under way. */
export function holdsOn(facts: PolicyFacts): Obstacle[] {
  const { policy, targetSet, now } = facts;
  const { spec, status } = policy;
  const found = pausesOn(facts);
  const { isOpen, isExceeded, message } = evaluateBudget(spec, targetSet.counts(status.cases));
  if (!isOpen) {
    const cure = isExceeded
      ? "bring some back, delete those that are gone for good, or raise the policy's budget"
      : 'widen the range';
    return [...found, { reason: isExceeded ? 'TooManyUnhealthy' : 'TooFewUnhealthy', message, cure }];
  }
  // Until the end of a storm is stored, it has only just ended.
  const calmAt = (status.storm ? now : timeOf(status.stormEnded)) + targetSet.terms.stormCooldownMs;
  const what = 'the budget has only just opened again, so nothing starts';
  return [...found, ...waitUntil(calmAt, now, 'StormCooldown', what, 'stormCooldown')];
}

/** What keeps the policy from starting one more repair, besides the holds. */
export function limitsOn({ policy: { spec, status }, targetSet, now }: PolicyFacts): Obstacle[] {
  const { cooldownMs } = targetSet.terms;
  const what = `repairs are ${formatDuration(cooldownMs)} apart, so none starts`;
  const found =
    cooldownMs > 0 ? waitUntil(timeOf(status.lastActivity) + cooldownMs, now, 'Cooldown', what, 'cooldown') : [];
  const active = status.cases.filter(({ ended }) => ended === '');
  const limit = inFlightLimitOf(spec, targetSet.counts(status.cases).expected);
  if (active.length < limit) return found;
  const names = active.map(({ workload }) => workload).slice(0, 3);
  if (active.length > 3) names.push('…');
  const message = `${active.length} of ${limit} repairs at a time ${active.length === 1 ? 'is' : 'are'} under way (${names.join(', ')})`;
  return [...found, { reason: 'InFlightLimit', message, cure: "wait, or raise the policy's maxInFlight" }];
}

/** How many repairs may start before one of the limits is reached. */
export function freeSlotsOf({ policy: { spec, status }, targetSet }: PolicyFacts): number {
  if (targetSet.terms.cooldownMs > 0) return 1;
  const limit = inFlightLimitOf(spec, targetSet.counts(status.cases).expected);
  return limit - status.cases.filter(({ ended }) => ended === '').length;
}

export const goesAlone = ({ spec }: RemediationPolicy, { event }: EvaluatedTarget): boolean =>
  spec.oneAtATime.some((selector) => matchesSelector(selector, event.labels));

/** What about the target itself keeps any step from being sent. */
export function blocksOn({ spec }: RemediationPolicy, { event }: EvaluatedTarget): Obstacle[] {
  const found: Obstacle[] = [];
  const bridgeLoss = bridgeLossIn(event.conditions);
  if (bridgeLoss) {
    found.push({ reason: 'Stale', message: bridgeLoss.message, cure: 'start that bridge' });
  } else if (targetOf(event).staleSince !== undefined) {
    found.push(
      event.observed
        ? { reason: 'Stale', message: 'its cluster cannot be reached', cure: "see the bridge's log" }
        : { reason: 'Stale', message: event.reason, cure: 'bring the agents back, or run "muster repairs release"' },
    );
  }
  if (spec.exempt.some((selector) => matchesSelector(selector, event.labels))) {
    found.push({ reason: 'Exempt', message: 'the policy exempts it', cure: 'remove the label that makes it exempt' });
  }
  return found;
}

/** Whether all that the policy could do is to delete a Machine that nothing would replace. */
export const wouldOnlyDeleteUnowned = ({ spec }: RemediationPolicy, { observed }: HealthEvent): boolean =>
  observed?.unowned === true &&
  spec.steps.every(({ deleteMachine, powerCycle }) => deleteMachine ?? (powerCycle && observed.failure !== ''));

/** What keeps a new repair of this one target from starting. `own` is the case of which it is the target or the replacement. */
export function obstaclesTo(member: EvaluatedTarget, own: RepairCase | undefined, facts: PolicyFacts): Obstacle[] {
  const { policy, targetSet, now } = facts;
  const { spec, status } = policy;
  const found = blocksOn(policy, member);
  // Its owner is already replacing it. A template may do something else, such as fence it.
  if (member.event.observed?.deleting && !spec.steps[0]?.template) {
    found.push({ reason: 'Deleting', message: 'it is being deleted', cure: 'wait for its replacement' });
  }
  if (wouldOnlyDeleteUnowned(policy, member.event)) {
    const message = 'no controller would replace it, so it is not deleted';
    found.push({ reason: 'NoController', message, cure: 'replace it by hand, or have a MachineSet own it' });
  }
  const other = goesAlone(policy, member) ? status.cases.find(({ alone, ended }) => alone && ended === '') : undefined;
  if (other && other !== own) {
    found.push({ reason: 'OneAtATime', message: `it waits for the repair of ${other.workload}`, cure: 'wait' });
  }
  if (own) return [...found, ...obstaclesIn(own, targetSet, now)];
  if (status.cases.length < mostCasesFor(member.event.workload)) return found;
  const message = `the policy has ${status.cases.length} targets in or just out of repair`;
  return [...found, { reason: 'TooManyCases', message, cure: 'split the policy, or lower its stableAfter' }];
}

function obstaclesIn(
  { workload, ended, repair, dryRun, attempts }: RepairCase,
  { terms }: TargetSet,
  now: number,
): Obstacle[] {
  if (ended === '') return [{ reason: 'UnderRepair', message: `the repair ${repair} is under way`, cure: 'wait' }];
  if (dryRun) {
    const message = `the policy is a dry run; ${repair} shows what it would have done`;
    return [{ reason: 'DryRun', message, cure: 'set its dryRun to false' }];
  }
  const tried = attempts === 1 ? 'one repair' : `${attempts} repairs in a row`;
  if (attempts >= terms.maxAttempts) {
    const message = `${tried} of it or its forerunners did not last, which is all that maxAttempts allows`;
    const cure = `find the cause and run "muster repairs retry ${workload}"; the count also ends once it has been healthy for ${formatDuration(terms.stableMs)}`;
    return [{ reason: 'AttemptsExhausted', message, cure }];
  }
  const until = attempts === 0 ? -Infinity : timeOf(ended) + backoffAfter(attempts, terms);
  return waitUntil(until, now, 'BackingOff', `after ${tried}, the next waits`, 'backoff');
}
