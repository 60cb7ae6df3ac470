import { kinds, type HealthEvent } from '@muster/contracts';
import type { Texts } from '@muster/contracts/core';
import type { Node, Service } from './entries.ts';

const CONSUL_K8S = 'consul-k8s-endpoints-controller';

export const nodeMarks = (cluster: string): Texts => ({
  'synthetic-node': 'true',
  'managed-by': 'muster',
  'muster-cluster': cluster,
});

export const instanceMarks = (cluster: string, { namespace, workload, uid }: HealthEvent): Texts => ({
  ...nodeMarks(cluster),
  'muster-namespace': namespace,
  'muster-workload': workload,
  'muster-uid': uid,
});

export const isOwn = ({ Meta }: Node | Service, cluster: string): boolean =>
  Meta?.['managed-by'] === 'muster' && Meta['muster-cluster'] === cluster;

export const isSynthetic = ({ Meta }: Node): boolean => Meta?.['synthetic-node'] === 'true';

/** The workload that an instance of the bridge's own was made from. */
export function originOf({ Meta }: Service): { key: string; uid: string | undefined } | undefined {
  const { 'muster-namespace': namespace, 'muster-workload': name, 'muster-uid': uid } = Meta;
  return namespace === undefined || name === undefined ? undefined : { key: kinds.Workload.key(namespace, name), uid };
}

/** Whether consul-k8s registered `held` for the same Kubernetes Service. */
export const isAdoptable = (held: Service, wanted: Service): boolean =>
  held.Meta['managed-by'] === CONSUL_K8S &&
  ['k8s-namespace', 'k8s-service-name'].every((key) => key in wanted.Meta && held.Meta[key] === wanted.Meta[key]);
