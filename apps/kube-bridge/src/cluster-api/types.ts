import { clusterNameOf } from '@muster/domain/manifests';
import { customType, keyOf, type Condition, type KubeObject } from '@muster/platform/kube';

export const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';

/** v1beta2 has the new style of condition in `conditions`. v1beta1 has the old style there. */
export interface Conditioned {
  readonly conditions?: readonly Condition[];
  readonly v1beta2?: { readonly conditions?: readonly Condition[] };
  readonly deprecated?: { readonly v1beta1?: { readonly conditions?: readonly Condition[] } };
}

export interface Cluster extends KubeObject {
  readonly spec?: { readonly paused?: boolean };
  readonly status?: Conditioned;
}

export interface Machine extends KubeObject {
  readonly metadata: KubeObject['metadata'] & { readonly namespace: string };
  readonly spec?: { readonly clusterName?: string };
  readonly status?: Conditioned & { readonly nodeRef?: { readonly name?: string } };
}

export interface Counts {
  readonly expectedMachines?: number;
  readonly currentHealthy?: number;
  readonly remediationsAllowed?: number;
  readonly observedGeneration?: number;
  readonly targets?: readonly string[];
}

export interface MachineHealthCheck extends KubeObject {
  readonly spec?: { readonly clusterName?: string };
  readonly status?: Conditioned & Counts;
}

const API = ['cluster.x-k8s.io', 'v1beta2', 'v1beta1'] as const;

export const CLUSTERS = customType<Cluster>('Cluster', ...API);
export const MACHINES = customType<Machine>('Machine', ...API);
export const CHECKS = customType<MachineHealthCheck>('MachineHealthCheck', ...API);

export const clusterKeyOfMachine = (machine: Machine): string =>
  keyOf({ namespace: machine.metadata.namespace, name: clusterNameOf(machine) });

export const clusterKeyOfCheck = ({ metadata, spec }: MachineHealthCheck): string =>
  keyOf({ namespace: metadata.namespace, name: spec?.clusterName ?? '' });
