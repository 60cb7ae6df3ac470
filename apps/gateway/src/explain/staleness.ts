import { lapseOf, type Leadership } from '@muster/platform/election';
import type { Staleness } from '@muster/sdk/client/types';

/** Those whose status rests on health or repairs. */
export const KINDS_WITH_HEALTH = ['Workload', 'Agent', 'Maintenance', 'RemediationPolicy', 'Remediation', 'Incident'];

/** What is out of date without each service. */
const STALE: Readonly<Record<string, (cluster: string) => string>> = {
  'health-aggregation': () => 'health is',
  remediation: () => 'repairs are',
  incidents: () => 'incidents are',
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
  const lapse = lapseOf(seen);
  return lapse && staleSince(name, lapse.since, lapse.cause);
}
