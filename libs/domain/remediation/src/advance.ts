import { StepRecord, type HealthEvent, type Remediation, type Step } from '@muster/contracts';
import { formatDuration, formatTime, isSame, SECOND } from '@muster/contracts/core';
import { blocksOn, holdsOn, pausesOn, type Obstacle, type PolicyFacts } from './obstacles.ts';
import { editStep, end, isActive, isOpen } from './record.ts';
import type { EvaluatedTarget } from './target-set.ts';
import { isLost, isStartingAnew } from './target.ts';
import { describeStep, isBridged, timeOf, timeoutOf } from './terms.ts';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30 * SECOND;

export interface RepairFacts {
  /** Undefined if the policy is gone. */
  readonly facts: PolicyFacts | undefined;
  /** The workload, whether or not the policy still selects it. */
  readonly event: HealthEvent | undefined;
  /** Why its observer does not confirm it. */
  readonly blockingReason: string | undefined;
  readonly now: number;
}

export interface Move {
  /** It must be stored before anything is done. */
  readonly repair: Remediation;
  /** `send` the latest step, `poll` its agent for the result, or `retire` the lost target, whose replacement has come. */
  readonly act?: 'send' | 'poll' | 'retire';
  readonly wakeAt?: number;
}

/** A repair with the facts that it needs in order to go on. */
interface Progress {
  readonly repair: Remediation;
  readonly facts: PolicyFacts;
  readonly replacement: EvaluatedTarget | undefined;
  readonly blockingReason: string | undefined;
  readonly now: number;
}

const deadlineOf = ({ deadline }: StepRecord): number => (deadline === '' ? Infinity : timeOf(deadline));
const latestStep = ({ spec, status }: Remediation): Step | undefined => spec.steps[status.steps.length - 1];

const hasAskedForReplacement = ({ spec, status }: Remediation): boolean =>
  status.steps.some(({ state }, index) => spec.steps[index]?.webhook && ['accepted', 'timed-out'].includes(state));

/** A repair keeps the steps that it began with, but must not do what has since been taken out of its policy. */
const isWithdrawn = (step: Step, { policy }: PolicyFacts): boolean =>
  !policy.spec.steps.some((each) => isSame({ ...each, timeout: step.timeout }, step));

const finish = ({ repair, now }: Pick<Progress, 'repair' | 'now'>, outcome: string, message: string): Move => ({
  repair: end(repair, outcome, message, now),
});

const withdraw = (progress: Progress, step: Step): Move =>
  finish(progress, 'cancelled', `its policy no longer has the step ${describeStep(step)}`);

const wait = (repair: Remediation, message: string, wakeAt?: number): Move => ({
  repair: { ...repair, status: { ...repair.status, message } },
  wakeAt,
});

/** The next move of a repair. */
export function advance(repair: Remediation, { facts, event, blockingReason, now }: RepairFacts): Move {
  if (!isActive(repair)) return { repair };
  const step = repair.status.steps.at(-1);
  // Whatever else happens, a command that is still running keeps the slot, and its output belongs in the record.
  if (step?.state === 'running' && now < deadlineOf(step)) {
    return { ...wait(repair, describeProgress(repair, step), deadlineOf(step)), act: 'poll' };
  }

  const own = facts?.policy.status.cases.find(({ repairUid }) => repairUid === repair.metadata.uid);
  if (!facts || !own) return finish({ repair, now }, 'cancelled', 'its policy was deleted');
  const progress = { repair, facts, replacement: facts.targetSet.get(own.heir), blockingReason, now };
  const { paused, dryRun } = facts.policy.spec;
  if (dryRun) return finish(progress, 'cancelled', 'its policy has become a dry run');
  // The end of such a repair removes objects in Kubernetes, which a paused check must leave alone.
  if (paused && isBridged(latestStep(repair))) return wait(repair, 'its policy is paused');
  if (!event) return afterRemoval(progress);

  const member = facts.targetSet.get(event.uid);
  if (!member) return finish(progress, 'cancelled', 'its policy no longer selects the workload');
  if (member.verdict.standing === 'excluded')
    return finish(progress, 'cancelled', member.verdict.message || 'the workload is in maintenance or excluded');
  if (!step)
    return member.verdict.standing === 'unhealthy'
      ? escalate(progress, member)
      : finish(progress, 'cancelled', 'it was no longer due');
  if (isStartingAnew(event)) return wait(repair, 'waiting for it to start');
  if (member.verdict.standing === 'healthy') return afterRecovery(progress, event);

  const stillUnhealthy = { ...progress, repair: { ...repair, status: { ...repair.status, healthySince: '' } } };
  if (progress.replacement?.verdict.standing === 'healthy' && isRetirable(repair, member))
    return retire(stillUnhealthy, member);
  const latest = latestStep(repair);
  const hasHadNoEffect = step.state === 'sending' || (step.state === 'failed' && isBridged(latest));
  if (latest && hasHadNoEffect && isWithdrawn(latest, facts)) return withdraw(progress, latest);
  return isOpen(step) ? continueStep(stillUnhealthy, member, step) : escalate(stillUnhealthy, member);
}

const isRetirable = (repair: Remediation, { event }: EvaluatedTarget): boolean =>
  hasAskedForReplacement(repair) && isLost(event) && event.agent !== '';

/** The repair has worked, so neither its deadline nor the budget has a say any more. */
function retire({ repair, facts, replacement }: Progress, member: EvaluatedTarget): Move {
  const news = `${replacement?.event.workload ?? ''} has taken its place`;
  const [hold] = [...pausesOn(facts), ...blocksOn(facts.policy, member)];
  return hold ? wait(repair, `${news}, but ${hold.message}`) : { ...wait(repair, news), act: 'retire' };
}

function afterRecovery(progress: Progress, { observed }: HealthEvent): Move {
  const { repair, facts, now } = progress;
  const healthySince = repair.status.healthySince || formatTime(now);
  const endAt = timeOf(healthySince) + facts.targetSet.terms.healthyDelayMs;
  if (now >= endAt || observed?.confirmedHealthy) return finish(progress, 'recovered', 'the workload is healthy again');
  const until = endAt === Infinity ? 'someone confirms that' : formatTime(endAt);
  return wait(
    { ...repair, status: { ...repair.status, healthySince } },
    `it is healthy, and is watched until ${until}`,
    endAt,
  );
}

function afterRemoval(progress: Progress): Move {
  const { repair, replacement, now } = progress;
  const step = repair.status.steps.at(-1);
  // The owner makes a replacement, which counts against the budget until it is healthy.
  if (step?.state === 'accepted' && isBridged(latestStep(repair)))
    return finish(progress, 'replaced', 'the machine is gone');
  const isAsking = step !== undefined && isOpen(step) && latestStep(repair)?.webhook !== undefined;
  const name = replacement?.event.workload ?? '';
  if (replacement?.verdict.standing === 'healthy' && (isAsking || hasAskedForReplacement(repair)))
    return finish(progress, 'replaced', `${name} has taken its place`);
  if (!isAsking) return finish(progress, 'removed', 'the workload was deleted');
  if (replacement?.verdict.standing === 'unhealthy')
    return finish(progress, 'failed', `its replacement ${name} is unhealthy too`);
  if (now >= deadlineOf(step))
    return finish(progress, 'removed', 'the workload was deleted, and no healthy one came in time');
  return wait(repair, 'the workload is gone; waiting for a healthy replacement', deadlineOf(step));
}

/** Goes on with a step that has begun and not ended. */
function continueStep(progress: Progress, member: EvaluatedTarget, step: StepRecord): Move {
  const { repair, replacement, now } = progress;
  const deadline = deadlineOf(step);
  if (now >= deadline) {
    const span = formatDuration(deadline - timeOf(step.started));
    const message = step.state === 'sending' ? `not delivered in ${span}: ${step.message}` : `no recovery in ${span}`;
    const timedOut = editStep(repair, { state: 'timed-out', message, ended: formatTime(now), nextTry: '' });
    return escalate({ ...progress, repair: timedOut }, member);
  }
  const waiting = wait(repair, describeProgress(repair, step), deadline);
  if (step.state !== 'sending') {
    // A replacement that has failed too takes over the attempts, which it can only once its forerunner is gone.
    const isReplaced = replacement?.verdict.standing === 'unhealthy' && isRetirable(repair, member);
    return isReplaced && holds({ ...progress, blockingReason: undefined }, member).length === 0
      ? { ...waiting, act: 'retire' }
      : waiting;
  }
  if (now < timeOf(step.nextTry)) return { ...waiting, wakeAt: Math.min(deadline, timeOf(step.nextTry)) };
  if (member.verdict.standing !== 'unhealthy') return waiting;
  const [hold] = holds(progress, member);
  return hold ? wait(repair, hold.message, Math.min(deadline, hold.until ?? Infinity)) : send(repair, step, now);
}

/** Begins the next step, if the target still needs it. */
function escalate(progress: Progress, member: EvaluatedTarget): Move {
  const { repair, facts, now } = progress;
  const { spec, status, metadata } = repair;
  const next = spec.steps[status.steps.length];
  const { standing } = member.verdict;
  const waitsAfterLast = facts.policy.spec.afterLastStep === 'wait';
  if (!next || standing === 'unsettled') {
    if (waitsAfterLast)
      return wait(repair, next ? 'waiting for it to recover' : 'no step is left; waiting for it to recover');
    const last = latestStep(repair);
    return finish(
      progress,
      'failed',
      `${last ? describeStep(last) : 'it has no steps'}: ${status.steps.at(-1)?.message ?? ''}`,
    );
  }
  if (isWithdrawn(next, facts)) return withdraw(progress, next);
  if (standing === 'pending') return wait(repair, `the next step waits: ${member.verdict.message}`);
  const [hold] = holds(progress, member);
  if (hold && status.steps.length === 0) return finish(progress, 'cancelled', hold.message);
  if (hold) return wait(repair, `the next step waits: ${hold.message}`, hold.until);

  const timeout = timeoutOf(next);
  const { event } = member;
  const step = StepRecord.create({
    id: `${metadata.uid}-${status.steps.length + 1}`,
    state: 'sending',
    started: formatTime(now),
    deadline: timeout === Infinity ? '' : formatTime(now + timeout),
    agent: next.agent ? event.agent : '',
  });
  const begun = { ...repair, status: { ...status, steps: [...status.steps, step] } };
  if (!next.agent || (event.agent !== '' && !isLost(event))) return send(begun, step, now);
  const message = event.agent === '' ? 'no agent reports for the workload' : `its agent ${event.agent} is lost`;
  return escalate({ ...progress, repair: editStep(begun, { state: 'failed', message, ended: step.started }) }, member);
}

function holds({ facts, blockingReason }: Progress, member: EvaluatedTarget): Pick<Obstacle, 'message' | 'until'>[] {
  return [
    ...holdsOn(facts),
    ...blocksOn(facts.policy, member),
    ...(blockingReason === undefined ? [] : [{ message: blockingReason }]),
  ];
}

/** Each try changes the record, so a leader that has been overtaken fails to store it, and sends nothing. */
function send(repair: Remediation, step: StepRecord, now: number): Move {
  const nextTry = now + Math.min(FIRST_RETRY_MS * 2 ** Math.min(step.tries, 16), LONGEST_RETRY_MS);
  const tried = editStep(repair, { tries: step.tries + 1, nextTry: formatTime(nextTry) });
  return { ...wait(tried, describeProgress(tried, step), nextTry), act: 'send' };
}

function describeProgress(repair: Remediation, { state, message }: StepRecord): string {
  const step = latestStep(repair);
  const progress = state === 'accepted' ? 'waiting for it to recover' : message || state;
  return `${step ? describeStep(step) : ''}: ${progress}`;
}
