import { builtInType, pick, type Condition, type KubeObject, type ResourceType } from '@muster/platform/kube';
import { MANAGE_ANNOTATION } from '../adapter.ts';

export const CONFIRMED_HEALTHY = 'remediation.medik8s.io/manually-confirmed-healthy';
const KEPT_ANNOTATIONS = [MANAGE_ANNOTATION, CONFIRMED_HEALTHY];

export interface Node extends KubeObject {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export const NODES: ResourceType<Node> = {
  ...builtInType('Node'),
  // Without its heartbeat times, a Node that is well wakes nobody.
  slim: ({ apiVersion, kind, metadata, status }) => ({
    apiVersion,
    kind,
    metadata: { ...metadata, annotations: pick(metadata.annotations, (key) => KEPT_ANNOTATIONS.includes(key)) },
    status: { conditions: status?.conditions?.map((condition) => ({ ...condition, lastHeartbeatTime: undefined })) },
  }),
};
