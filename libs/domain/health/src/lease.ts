import type { LivenessState } from './silence.ts';

type LeaseTimes = Readonly<{ heardAt: number; leaseMs: number; expiredAt: number | undefined }>;

/**
 * Agents that are cut off at one moment reach the end of their leases up to a heartbeat apart. So an agent counts as
 * silent from half its lease, in time for the first of them, and for one more lease after its own has run out.
 */
export function evaluateLease(
  { heardAt, leaseMs, expiredAt }: LeaseTimes,
  now: number,
): { liveness: LivenessState | undefined; wakeAt: number | undefined } {
  if (now < heardAt + leaseMs / 2) return { liveness: 'heard', wakeAt: heardAt + leaseMs / 2 };
  if (now < heardAt + leaseMs) return { liveness: 'silent', wakeAt: heardAt + leaseMs };
  const forgetAt = (expiredAt ?? now) + leaseMs;
  return now < forgetAt ? { liveness: 'lost', wakeAt: forgetAt } : { liveness: undefined, wakeAt: undefined };
}
