import { kubeManager, MusterError } from './core/index.ts';
import type { Identity } from './subjects.ts';

/** The services that run once for each cluster. */
export const BRIDGES: readonly string[] = ['kube-bridge', 'consul-bridge'];

/** The service that runs once for each location. */
export const PROBER = 'prober';

/** What a service goes by on the bus and in its credentials. A bridge's name holds its cluster, and a prober's its location. */
export const clientName = (service: string, cluster?: string): string =>
  cluster === undefined ? service : `${service}.${cluster}`;

export function splitClientName(name: string): { service: string; cluster: string | undefined } {
  const [service = '', cluster] = name.split('.');
  return { service, cluster };
}

/** The cluster whose bridge sent a call, if a bridge did. NATS lets no client send under another's name. */
export const clusterOf = ({ name }: Identity): string | undefined => splitClientName(name).cluster;

/** Throws if the sender is a bridge, and any of the managers is not its own. */
export function requireOwnCluster(sender: Identity, title: string, managers: readonly string[]): void {
  const cluster = clusterOf(sender);
  if (cluster === undefined || managers.every((manager) => manager === kubeManager(cluster))) return;
  throw new MusterError('forbidden', `the bridge of ${cluster} may write only for its own cluster, so not ${title}`);
}
