import { customType } from '@muster/platform/kube';
import type { Bridge } from '../adapter.ts';
import { upgradeBlockingReason, type ClusterVersion } from '../nodes/guard-rules.ts';

export const CLUSTER_VERSIONS = customType<ClusterVersion>('ClusterVersion', 'config.openshift.io', 'v1');

/** Holds repairs while OpenShift is being upgraded, which reboots its Nodes. */
export function upgradeGuard({ informers }: Bridge): () => string | undefined {
  const versions = informers.of(CLUSTER_VERSIONS);
  return () =>
    versions.problem === undefined
      ? upgradeBlockingReason([...versions.values()])
      : `its bridge cannot tell whether the cluster is being upgraded (${versions.problem})`;
}
