import type { Check, Session, Workload } from '@muster/contracts';

/** In order of precedence: a workload's state is the first that applies. */
export const STATES = [
  'removed',
  'maintenance',
  'unknown',
  'dead',
  'starting',
  'unready',
  'degraded',
  'healthy',
] as const;
export type State = (typeof STATES)[number];

export const isRoutableState = (state: string): boolean => state === 'healthy' || state === 'degraded';

export const CHECK_ROLES = ['startup', 'liveness', 'readiness', 'advisory'] as const;
export const CHECK_STATUSES = ['passing', 'warning', 'failing', 'pending'] as const;
export type CheckStatus = (typeof CHECK_STATUSES)[number];

/** Characters of a check's output that are kept. */
export const LONGEST_CHECK_MESSAGE = 1024;

/** The message of a pending check whose verdict a repair's action has ended. */
export const STARTING_ANEW = 'no result yet since the repair';

/** The checks of both lists. Where a name is in both, that of `stronger` wins. */
export function mergeChecks(weaker: readonly Check[], stronger: readonly Check[]): readonly Check[] {
  if (stronger.length === 0) return weaker;
  return [...weaker.filter(({ name }) => !stronger.some((check) => check.name === name)), ...stronger];
}

/** All the checks that an agent runs for the workload. */
export const checksOf = ({ spec, status }: Workload): readonly Check[] => mergeChecks(spec.checks, status.agentChecks);

export const isSameSession = (a: Session | undefined, b: Session | undefined): boolean =>
  a !== undefined && b !== undefined && a.number === b.number && a.epoch === b.epoch;

export const isLaterSession = (a: Session | undefined, b: Session): boolean =>
  a !== undefined && a.epoch === b.epoch && a.number > b.number;

/** The reason of a false `Connected` condition while cleanup and repairs are held back. */
export const MASS_SILENCE = 'MassSilence';

/** The reason of an unknown `Connected` condition while other hosts find the host dead, and its lease still runs. */
export const HOST_UNREACHABLE = 'HostUnreachable';

/** The reason of an unknown `Connected` condition while fewer locations than the quorum have probers. */
export const TOO_FEW_LOCATIONS = 'TooFewLocations';

/** The condition of a workload that its flap hold keeps out of traffic. */
export const FLAP_HOLD = 'FlapHold';

/** The reason of a true `Started` or `Live` condition that no check could make false. */
export const NO_CHECK = 'NoCheck';

/** The condition of a lost instance whose service went on without it. */
export const OUTLIVED = 'Outlived';

/** Istio's `cleanupAfter`, which its groups keep. */
export const ISTIO_CLEANUP_AFTER = '10s';
