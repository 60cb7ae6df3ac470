import { clusterNameOf } from '@muster/domain/manifests';
import { keyOf, type Condition, type KubeObject, type ResourceType } from '@muster/platform/kube';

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

const API = { group: 'cluster.x-k8s.io', versions: ['v1beta2', 'v1beta1'], isCustom: true } as const;

export const CLUSTERS: ResourceType<Cluster> = { ...API, kind: 'Cluster', plural: 'clusters' };
export const MACHINES: ResourceType<Machine> = { ...API, kind: 'Machine', plural: 'machines' };
export const CHECKS: ResourceType<MachineHealthCheck> = {
  ...API,
  kind: 'MachineHealthCheck',
  plural: 'machinehealthchecks',
};

export const clusterKeyOfMachine = (machine: Machine): string =>
  keyOf({ namespace: machine.metadata.namespace, name: clusterNameOf(machine) });

export const clusterKeyOfCheck = ({ metadata, spec }: MachineHealthCheck): string =>
  keyOf({ namespace: metadata.namespace, name: spec?.clusterName ?? '' });
