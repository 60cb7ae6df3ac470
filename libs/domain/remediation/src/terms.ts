import type { RemediationPolicySpec, Step } from '@muster/contracts';
import { HOUR, MINUTE, SECOND, tryParseDuration } from '@muster/contracts/core';

const UNLIMITED = 'unlimited';
const LONGEST_BACKOFF_MS = HOUR;

/** Whatever its limits say, a policy's cases must fit in its one record of 1 MiB, and each holds a name twice. */
export const mostCasesFor = (workload: string): number => (workload.length > 63 ? 500 : 2000);

/** Milliseconds. What cannot be read lasts for ever, so that it fails closed. */
const spanOf = (text: string, fallback: number): number =>
  text === '' ? fallback : (tryParseDuration(text) ?? Infinity);

const zeroIsForEver = (ms: number): number => (ms === 0 ? Infinity : ms);

/** A policy's spec as numbers, with the defaults filled in. */
export interface Terms {
  readonly rules: readonly { readonly type: string; readonly status: string; readonly timeoutMs: number }[];
  readonly startupMs: number;
  readonly stormCooldownMs: number;
  readonly cooldownMs: number;
  readonly maxAttempts: number;
  readonly backoffMs: number;
  /** Endless attempts that fail at once would otherwise follow each other as fast as they can be stored. */
  readonly shortestBackoffMs: number;
  readonly stableMs: number;
  readonly healthyDelayMs: number;
}

export function termsOf(spec: RemediationPolicySpec): Terms {
  return {
    rules: spec.unhealthyConditions.map(({ type, status, timeout }) => ({
      type,
      status,
      timeoutMs: spanOf(timeout, Infinity),
    })),
    startupMs: zeroIsForEver(spanOf(spec.startupTimeout, 0)),
    stormCooldownMs: spanOf(spec.stormCooldown, 0),
    cooldownMs: spanOf(spec.cooldown, 0),
    maxAttempts: spec.maxAttempts === UNLIMITED ? Infinity : amountOf(spec.maxAttempts || '3', 0, Math.floor),
    backoffMs: spanOf(spec.backoff, 5 * SECOND),
    shortestBackoffMs: spec.maxAttempts === UNLIMITED && spec.afterLastStep !== 'wait' ? SECOND : 0,
    stableMs: spanOf(spec.stableAfter, 10 * MINUTE),
    healthyDelayMs: spanOf(spec.healthyDelay, 0),
  };
}

/** The number that "3" or "40%" stands for. What cannot be read is 0. */
export function amountOf(text: string, total: number, round: (share: number) => number): number {
  const [, digits = '0', percent] = /^(\d+)(%)?$/.exec(text) ?? [];
  return percent ? round((Number(digits) * total) / 100) : Number(digits);
}

export const inFlightLimitOf = ({ maxInFlight }: RemediationPolicySpec, expected: number): number =>
  maxInFlight === UNLIMITED ? Infinity : Math.max(1, amountOf(maxInFlight, expected, Math.floor));

/** The wait after so many attempts in a row. */
export const backoffAfter = (attempts: number, { backoffMs, shortestBackoffMs }: Terms): number =>
  Math.max(shortestBackoffMs, backoffMs, Math.min(backoffMs * 2 ** Math.min(attempts - 1, 32), LONGEST_BACKOFF_MS));

export const timeoutOf = ({ timeout }: Step): number => zeroIsForEver(spanOf(timeout, 5 * MINUTE));

/** Whether the Kubernetes bridge carries it out. */
export const isBridged = (step: Step | undefined): boolean =>
  (step?.ownerCondition ?? step?.template ?? step?.deleteMachine ?? step?.powerCycle) !== undefined;

export function describeStep({ agent, webhook, template, deleteMachine, powerCycle }: Step): string {
  if (agent) return `action ${agent.action}`;
  if (webhook) return `webhook ${webhook.name}`;
  if (deleteMachine) return 'machine deletion';
  if (powerCycle) return 'power cycle';
  return template ? `template ${template.kind}/${template.name}` : 'owner condition';
}

/** An absent time lies before any other. */
export const timeOf = (text: string): number => (text === '' ? -Infinity : Date.parse(text));
