import type { RemediationPolicySpec } from '@muster/contracts';
import { amountOf } from './terms.ts';

/** A policy that is translated from another tool's check always names a budget, which has that tool's default. */
const DEFAULT_MAX_UNHEALTHY = '40%';

export interface Counts {
  readonly expected: number;
  readonly healthy: number;
  readonly pending: number;
  readonly unhealthy: number;
}

export interface Budget {
  readonly isOpen: boolean;
  /** Shut for too many targets that are not healthy, as opposed to too few for the range. */
  readonly isExceeded: boolean;
  /** How many more may fail before it shuts. */
  readonly left: number;
  readonly message: string;
}

/** The budget is a gate, not a rate: it counts every target that is not healthy, due for repair or not. */
export function evaluateBudget(spec: RemediationPolicySpec, counts: Counts): Budget {
  const count = counts.expected - counts.healthy;
  const { least, most, setting } = boundsOf(spec, counts.expected);
  const isOpen = least <= count && count <= most;
  const allowed = least > 0 ? `from ${least} to ${most}` : most > 0 ? `at most ${most}` : 'none';
  const message =
    counts.expected === 0 ? 'it has no targets' : `${describeCounts(counts)}; ${setting} allows ${allowed}`;
  return { isOpen, isExceeded: count > most, left: isOpen ? most - count : 0, message };
}

function boundsOf(spec: RemediationPolicySpec, expected: number): { least: number; most: number; setting: string } {
  const { unhealthyRange, minHealthy, rounding, atLeastOne } = spec;
  if (unhealthyRange !== '') {
    const [, least = '1', most = '0'] = /^\[(\d+)-(\d+)\]$/.exec(unhealthyRange) ?? [];
    return { least: Number(least), most: Number(most), setting: `unhealthyRange ${unhealthyRange}` };
  }
  if (minHealthy !== '') {
    return {
      least: 0,
      most: expected - amountOf(minHealthy, expected, Math.ceil),
      setting: `minHealthy ${minHealthy}`,
    };
  }
  const isDefault = spec.maxUnhealthy === '';
  const maxUnhealthy = isDefault ? DEFAULT_MAX_UNHEALTHY : spec.maxUnhealthy;
  const most = amountOf(maxUnhealthy, expected, rounding === 'up' ? Math.ceil : Math.floor);
  const floor = (atLeastOne || isDefault) && maxUnhealthy.endsWith('%') ? 1 : 0;
  const setting = `${isDefault ? 'the default ' : ''}maxUnhealthy ${maxUnhealthy}`;
  return { least: 0, most: Math.max(floor, most), setting };
}

function describeCounts({ expected, healthy, pending, unhealthy }: Counts): string {
  const count = expected - healthy;
  const causes = Object.entries({
    unhealthy,
    'not yet timed out': pending,
    'starting, leaving, unknown or under repair': count - unhealthy - pending,
  }).flatMap(([cause, number]) => (number > 0 ? `${number} ${cause}` : []));
  const total = `${count} of ${expected} ${expected === 1 ? 'target' : 'targets'} ${count === 1 ? 'is' : 'are'} not healthy`;
  return causes.length > 0 ? `${total} (${causes.join(', ')})` : total;
}
