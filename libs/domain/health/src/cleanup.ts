import { MINUTE, SECOND } from '@muster/contracts/core';

/** How long a lost workload keeps its name from another agent, unless it says otherwise. */
const YIELD_MS = 10 * SECOND;
/** After an outage of Muster's own, an agent gets this long to show that it came back meanwhile. */
const RETURN_MS = MINUTE;

interface CleanupFacts {
  /** The workload's `cleanupAfter`. */
  readonly ownMs: number | undefined;
  readonly defaultMs: number;
  /** Whether a running agent waits to register a workload of that name. */
  readonly isWanted: boolean;
  /** How long this leader has listened for the agent since its lease ran out. */
  readonly listenedMs: number;
  /** How long it had been lost when this leader took over. */
  readonly earlierMs: number;
}

/** How long until a lost workload is cleaned up; 0 or less once that is due. */
export function cleanupWaitOf({ ownMs, defaultMs, isWanted, listenedMs, earlierMs }: CleanupFacts): number {
  const afterMs = ownMs ?? (isWanted ? Math.min(defaultMs, YIELD_MS) : defaultMs);
  return Math.max(afterMs - earlierMs, Math.min(afterMs, RETURN_MS)) - listenedMs;
}
