import { Selector, type Draft } from '@muster/contracts';
import { matchesSelector } from '@muster/domain/model';
import { conditionIn, holds, keyOf, type Condition, type KubeObject } from '@muster/platform/kube';
import { CURRENT_CONFIG, DESIRED_CONFIG, type Node } from './types.ts';

export const OPENSHIFT_ETCD = 'openshift-etcd';

export interface ClusterVersion extends KubeObject {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export interface DisruptionBudget extends KubeObject {
  readonly spec?: { readonly selector?: Draft<Selector> };
  readonly status?: { readonly disruptionsAllowed?: number };
}

export interface EtcdPod extends KubeObject {
  readonly spec: { readonly nodeName?: string };
  readonly status?: { readonly conditions?: readonly Condition[] };
}

/** OpenShift is rolling a new configuration out to it, which reboots it. A hosted cluster shows an upgrade only so. */
export function isUpdating({ metadata: { annotations = {} } }: Node): boolean {
  const desired = annotations[DESIRED_CONFIG] ?? '';
  return desired !== '' && desired !== annotations[CURRENT_CONFIG];
}

export function upgradeBlockingReason(versions: readonly ClusterVersion[]): string | undefined {
  const version = versions.find(({ status }) => holds(status?.conditions, 'Progressing'));
  return version && `the cluster is being upgraded (the ClusterVersion ${version.metadata.name} is Progressing)`;
}

const mayBeReady = ({ status }: EtcdPod): boolean =>
  ['True', 'Unknown'].includes(conditionIn(status?.conditions, 'Ready')?.status ?? '');

/** OpenShift's etcd has one budget, over a guard pod for each member. To repair a member that is down costs nothing. */
export function openShiftQuorumBlockingReason(
  node: string,
  budgets: readonly DisruptionBudget[],
  pods: readonly EtcdPod[],
): string | undefined {
  const [budget] = budgets;
  if (!budget || budgets.length > 1)
    return `etcd's quorum cannot be checked, as ${OPENSHIFT_ETCD} has ${budgets.length} PodDisruptionBudgets, not one`;
  if ((budget.status?.disruptionsAllowed ?? 0) > 0) return undefined;
  const selector = Selector.create(budget.spec?.selector ?? {});
  const isNeeded = pods.some(
    (pod) => pod.spec.nodeName === node && matchesSelector(selector, pod.metadata.labels ?? {}) && mayBeReady(pod),
  );
  return isNeeded
    ? `etcd needs it for its quorum (the PodDisruptionBudget ${keyOf(budget.metadata)} allows no disruption)`
    : undefined;
}

/** kubeadm runs each member as a pod, and has no budget for them. */
export function kubeadmQuorumBlockingReason(node: string, members: readonly EtcdPod[]): string | undefined {
  if (!members.some((pod) => pod.spec.nodeName === node && mayBeReady(pod))) return undefined;
  const left = members.filter(({ spec, status }) => spec.nodeName !== node && holds(status?.conditions, 'Ready'));
  return left.length > members.length / 2
    ? undefined
    : `etcd needs it for its quorum (without it, ${left.length} of ${members.length} members would be ready)`;
}
