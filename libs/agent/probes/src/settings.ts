import type { Check } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';

export interface Settings {
  readonly initialDelayMs: number;
  readonly periodMs: number;
  /** The period while the latest result differs from the verdict. */
  readonly retryMs: number;
  readonly timeoutMs: number;
  readonly successThreshold: number;
  readonly failureThreshold: number;
  /** Fewer failures in a row than this give no warning. */
  readonly warningThreshold: number;
}

/** A zero stands for the default of the check's dialect. */
export const settingsOf = (check: Check): Settings => ({
  initialDelayMs: check.initialDelaySeconds * SECOND,
  periodMs: (check.periodSeconds || 10) * SECOND,
  retryMs: (check.retrySeconds || check.periodSeconds || 10) * SECOND,
  timeoutMs: (check.timeoutSeconds || 1) * SECOND,
  successThreshold: check.successThreshold || 1,
  failureThreshold: check.failureThreshold || (check.dialect === 'istio' ? 1 : 3),
  warningThreshold: check.consul?.warningThreshold || Infinity,
});

/** Whether the workload's other checks wait for this one. A check that sets a tag has no say. */
export const isStartup = (check: Check): boolean => check.role === 'startup' && check.setsTag === '';
