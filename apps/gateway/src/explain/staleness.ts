import { DAY, formatTime, SECOND } from '@muster/contracts/core';
import type { Leadership } from '@muster/platform/election';
import type { Staleness } from '@muster/sdk/client/types';

/** Longer than a standby needs to take over from a leader that has died, and from one that has handed over. */
const TAKEOVER_MS = 5 * SECOND;
const HANDOVER_MS = SECOND;

/** Those whose status rests on health or repairs. */
export const KINDS_WITH_HEALTH = ['Workload', 'Agent', 'Maintenance', 'RemediationPolicy', 'Remediation'];

/** What is out of date without each service. */
const STALE: Readonly<Record<string, (cluster: string) => string>> = {
  'health-aggregation': () => 'health is',
  remediation: () => 'repairs are',
  'kube-bridge': (cluster) => `what comes from or goes to the cluster ${cluster} is`,
  'consul-bridge': () => 'health in Consul is',
  gateway: () => 'all that it shows is',
};

/** `name` is that of a lease: SERVICE, or SERVICE.CLUSTER. */
export function partsOf(name: string): { service: string; cluster: string } {
  const [service = '', cluster = ''] = name.split('.');
  return { service, cluster };
}

export const bearsOnHealth = (name: string): boolean => Object.hasOwn(STALE, partsOf(name).service);

export function staleSince(name: string, since: string, cause = 'is not running'): Staleness {
  const { service, cluster } = partsOf(name);
  const who = cluster === '' ? service : `${service} ${cluster}`;
  return { service, cluster, since, message: `${who} ${cause}, so ${STALE[service]?.(cluster)} stale since ${since}` };
}

/** Undefined while the service does its work. */
export function evaluateLeadership(name: string, seen: Leadership): Staleness | undefined {
  const { lease, writtenAt, ageMs, silentMs, troubledMs } = seen;
  if (Math.max(ageMs, silentMs) >= (lease.holder === '' ? HANDOVER_MS : TAKEOVER_MS)) {
    const since = [lease.troubleSince, formatTime(writtenAt)].find(Boolean) ?? '';
    return staleSince(name, since, lease.holder === '' ? 'has stopped' : 'is down');
  }
  return troubledMs >= TAKEOVER_MS ? staleSince(name, lease.troubleSince, `is cut off (${lease.trouble})`) : undefined;
}

/** A bridge that was shut down, and has not been back for a day. */
export const isRetired = ({ lease, ageMs }: Leadership): boolean => lease.holder === '' && ageMs > DAY;
