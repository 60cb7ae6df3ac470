import { DAY, MINUTE, SECOND } from '@muster/contracts/core';

/** How long a lost workload keeps its name from another agent, unless it says otherwise. */
const YIELD_MS = 10 * SECOND;
/** After an outage of Muster's own, an agent gets this long to show that it came back meanwhile. */
const RETURN_MS = MINUTE;
/** How long a policy has to repair a lost workload once that is due. Kept for ever, such ones would shut its budget. */
const REPAIR_MS = DAY;

interface CleanupFacts {
  /** The workload's `cleanupAfter`. */
  readonly ownMs: number | undefined;
  readonly defaultMs: number;
  /** Whether a running agent waits to register a workload of that name. */
  readonly isWanted: boolean;
  /** The longest timeout among the policies that select it. Undefined if none does. */
  readonly policyTimeoutMs: number | undefined;
  /** How long this leader has listened for the agent since its lease ran out. */
  readonly listenedMs: number;
  /** How long it had been lost when this leader took over. */
  readonly earlierMs: number;
}

/** How long until a lost workload is cleaned up; 0 or less once that is due. */
export function cleanupWaitOf(facts: CleanupFacts): number {
  const { ownMs, defaultMs, isWanted, policyTimeoutMs, listenedMs, earlierMs } = facts;
  const usualMs = ownMs ?? (isWanted ? Math.min(defaultMs, YIELD_MS) : defaultMs);
  const afterMs = policyTimeoutMs === undefined ? usualMs : Math.max(usualMs, policyTimeoutMs + REPAIR_MS);
  return Math.max(afterMs - earlierMs, Math.min(afterMs, RETURN_MS)) - listenedMs;
}
