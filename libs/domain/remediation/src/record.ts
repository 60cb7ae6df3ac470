import { Remediation, type RepairCase, type StepRecord, type StepResult } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { normaliseName } from '@muster/domain/model';
import type { PolicyFacts } from './obstacles.ts';
import { describeStep, timeOf } from './terms.ts';

const REMEDIATION_MANAGER = 'muster/remediation';

const WEBHOOK_TRIES = 4;
const LONGEST_OUTPUT = 4096;
const LONGEST_STEM = 240;

/**
 * A workload's repairs are numbered, and the next is written only once the one before has ended. So two policies or two
 * leaders that start one at the same moment pick the same name, and compare-and-set lets only one through.
 */
export function nameRepair(
  workload: string,
  earlier: readonly Remediation[],
  wasUsed: (name: string) => boolean,
): string {
  // Cutting the middle out of an invalid name keeps its hash.
  const hashed = workload.length > LONGEST_STEM ? normaliseName(`${workload}_`) : undefined;
  const stem = hashed === undefined ? workload : `${hashed.slice(0, 200).replace(/[-.]+$/, '')}${hashed.slice(-9)}`;
  let number = Math.max(0, ...earlier.map(({ metadata }) => Number(metadata.name.split('-').at(-1)))) + 1;
  while (wasUsed(`${stem}-${number}`)) number++;
  return `${stem}-${number}`;
}

export const isActive = ({ status }: Remediation): boolean => status.outcome === '';

/** The record for a slot that has been reserved. */
export function openRepair(own: RepairCase, { policy, targetSet, now }: PolicyFacts): Remediation {
  const { event, verdict } = targetSet.get(own.uid) ?? {};
  const { steps } = policy.spec;
  const repair = Remediation.create({
    metadata: {
      namespace: policy.metadata.namespace,
      name: own.repair,
      uid: own.repairUid,
      labels: event?.labels,
      generation: 1,
      creationTimestamp: own.started,
    },
    spec: {
      policy: policy.metadata.name,
      workload: own.workload,
      workloadUid: own.uid,
      service: event?.service,
      cluster: event?.cluster,
      attempt: own.attempts,
      dryRun: own.dryRun,
      reason: verdict?.reason,
      message: verdict?.message,
      steps,
    },
    status: { managedBy: REMEDIATION_MANAGER },
  });
  const plan = steps.map(describeStep).join(', then ');
  return own.dryRun ? end(repair, 'dry-run', `nothing was sent; it would have tried ${plan}`, now) : repair;
}

/** Whether a step, or the repair of a policy's case, has yet to end. */
export const isOpen = ({ ended }: StepRecord | RepairCase): boolean => ended === '';

export function end(repair: Remediation, outcome: string, message: string, now: number): Remediation {
  const ended = formatTime(now);
  const steps = repair.status.steps.map((step) => (isOpen(step) ? { ...step, ended, nextTry: '' } : step));
  return { ...repair, status: { ...repair.status, outcome, message, ended, steps } };
}

export function editStep(repair: Remediation, edit: Partial<StepRecord>): Remediation {
  const { steps } = repair.status;
  const edited = steps.map((step, index) => (index === steps.length - 1 ? { ...step, ...edit } : step));
  return { ...repair, status: { ...repair.status, steps: edited } };
}

/** Stores a receiver's answer. One that comes after its step has ended changes nothing. */
export function recordResult(repair: Remediation, id: string, result: StepResult, now: number): Remediation {
  const { steps } = repair.status;
  const step = steps.at(-1);
  if (step?.id !== id || !isOpen(step)) return repair;
  const message = result.message.slice(0, LONGEST_OUTPUT);
  const output = result.output.slice(-LONGEST_OUTPUT) || step.output;
  const { agent, webhook } = repair.spec.steps[steps.length - 1] ?? {};
  const isOutOfTries = step.state === 'sending' && webhook && step.tries >= WEBHOOK_TRIES;
  if (result.state === 'failed' || (result.state === 'retry' && isOutOfTries)) {
    return editStep(repair, { state: 'failed', message, output, ended: formatTime(now), nextTry: '' });
  }
  if (step.state === 'accepted') return repair;
  const { retryAt } = result;
  if (result.state === 'retry' && retryAt && timeOf(retryAt) > timeOf(step.nextTry)) {
    return editStep(repair, { message: `${message}; it asks for no try before ${retryAt}`, output, nextTry: retryAt });
  }
  const gotThrough = result.state === 'running' || result.state === 'accepted';
  // Only an agent can be asked how a step is getting on.
  const state = agent ? result.state : 'accepted';
  return editStep(repair, { message, output, ...(gotThrough && { state, nextTry: '' }) });
}
