import { Workload, type Draft, type Observation, type RemediationPolicy } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { normaliseName, PAUSED_ANNOTATION } from '@muster/domain/model';
import { KIND_LABEL } from '../native/policy-advice.ts';
import {
  asLine,
  epochOf,
  isAnnotated,
  nativeConditions,
  type KubeCondition,
  type KubeMetadata,
  type KubeNode,
} from './nodes.ts';

export const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';
const SKIP = 'cluster.x-k8s.io/skip-remediation';
const REMEDIATE = 'cluster.x-k8s.io/remediate-machine';
const CONTROL_PLANE = 'cluster.x-k8s.io/control-plane';

/** A Machine's conditions that a check writes, or that sum up those. */
export const VERDICT_CONDITIONS: ReadonlySet<string> = new Set([
  'Ready',
  'Available',
  'HealthCheckSucceeded',
  'OwnerRemediated',
  'ExternallyRemediated',
]);

interface Conditioned {
  readonly conditions?: readonly KubeCondition[];
  readonly v1beta2?: { readonly conditions?: readonly KubeCondition[] };
}

export interface KubeCluster {
  readonly metadata: KubeMetadata;
  readonly spec?: { readonly paused?: boolean };
  readonly status?: Conditioned;
}

export interface KubeMachine {
  readonly apiVersion: string;
  readonly metadata: KubeMetadata & { readonly namespace: string };
  readonly spec?: { readonly clusterName?: string };
  readonly status?: Conditioned & {
    readonly nodeRef?: { readonly name?: string };
    readonly failureReason?: string;
    readonly failureMessage?: string;
    readonly lastUpdated?: string | null;
  };
}

/** A check finds its Machines by the label, so that wins over the spec. */
export const clusterNameOf = ({ metadata, spec }: KubeMachine): string =>
  metadata.labels?.[CLUSTER_NAME] ?? spec?.clusterName ?? '';

/** Those of the new style, if the object has any. */
const conditionsOf = (status: Conditioned | undefined): readonly KubeCondition[] =>
  status?.v1beta2?.conditions ?? status?.conditions ?? [];

function trueSince(status: Conditioned | undefined, type: string): number | undefined {
  const condition = conditionsOf(status).find((each) => each.type === type);
  return condition?.status === 'True' ? epochOf(condition.lastTransitionTime) : undefined;
}

/** Until then it has no Nodes to read. */
export const isInitialized = (cluster: KubeCluster | undefined): boolean =>
  trueSince(cluster?.status, 'ControlPlaneInitialized') !== undefined;

interface Progress {
  readonly readsNodes: boolean;
  readonly isEvaluated: boolean;
  /** When the startup clock began, or 0 if nothing says. */
  readonly startedAt: number;
}

/** A Machine is not blamed for the time that its cluster takes to come up. */
function progressOf({ apiVersion, metadata, status }: KubeMachine, cluster: KubeCluster | undefined): Progress {
  const controlPlane = trueSince(cluster?.status, 'ControlPlaneInitialized');
  const infrastructure = trueSince(cluster?.status, 'InfrastructureReady');
  const own = trueSince(status, 'InfrastructureReady');
  const startedAt = Math.max(epochOf(metadata.creationTimestamp), controlPlane ?? 0, infrastructure ?? 0, own ?? 0);
  // That version's controller did not wait for the cluster, and had a clock of its own.
  if (cluster && apiVersion.endsWith('/v1alpha3')) {
    return { readsNodes: true, isEvaluated: true, startedAt: epochOf(status?.lastUpdated) || startedAt };
  }
  const readsNodes = controlPlane !== undefined;
  const isControlPlane = Object.hasOwn(metadata.labels ?? {}, CONTROL_PLANE);
  return { readsNodes, isEvaluated: infrastructure !== undefined && (readsNodes || isControlPlane), startedAt };
}

function failureOf({ apiVersion, metadata, status }: KubeMachine): Draft<Observation> {
  if (isAnnotated(metadata, REMEDIATE)) {
    return { failure: 'HasRemediateAnnotation', failureMessage: `it has the annotation ${REMEDIATE}` };
  }
  const details = [status?.failureReason, status?.failureMessage].filter((text) => typeof text === 'string');
  if (details.length === 0 || apiVersion.endsWith('/v1beta2')) return {};
  return { failure: 'MachineHasFailure', failureMessage: asLine(['it has failed', ...details].join(': ')) };
}

/**
 * `node` is the one that the Machine refers to, or undefined if its cluster has no such Node. It must not be undefined
 * only because the cluster is out of reach: a Machine whose Node is gone is unhealthy at once.
 */
export function machineToWorkload(
  machine: KubeMachine,
  cluster: KubeCluster | undefined,
  node: KubeNode | undefined,
): Workload {
  const { apiVersion, metadata, status } = machine;
  const { name, namespace, labels } = metadata;
  const { readsNodes, isEvaluated, startedAt } = progressOf(machine, cluster);
  const isAwaited = !readsNodes || !status?.nodeRef?.name;
  // A Machine's messages tell of progress and of the time of the last probe. The reason says what is wrong.
  const own = conditionsOf(status)
    .filter(({ type }) => !VERDICT_CONDITIONS.has(type))
    .map((condition) => ({ ...condition, message: '' }));
  return Workload.create({
    metadata: { name: normaliseName(name), namespace, labels: { ...labels, [KIND_LABEL]: 'Machine' } },
    spec: {
      observed: {
        conditions: [
          ...nativeConditions('machine', own),
          ...nativeConditions('node', isAwaited ? [] : node?.status?.conditions),
        ],
        attachment: isAwaited ? 'awaited' : node ? 'found' : 'missing',
        awaitedSince: isAwaited && startedAt > 0 ? formatTime(startedAt) : '',
        ...failureOf(machine),
        unjudged: !isEvaluated,
        deleting: Boolean(metadata.deletionTimestamp),
        excluded: isAnnotated(metadata, SKIP) || isAnnotated(metadata, PAUSED_ANNOTATION),
      },
    },
    status: { source: { apiVersion, kind: 'Machine', namespace, name } },
  });
}

/** A MachineHealthCheck repairs nothing while its Cluster is paused or missing. */
export function pauseWithCluster(policy: RemediationPolicy, cluster: KubeCluster | undefined): RemediationPolicy {
  return cluster && cluster.spec?.paused !== true ? policy : { ...policy, spec: { ...policy.spec, paused: true } };
}
