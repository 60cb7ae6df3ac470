import type { Condition, KubeObject, ResourceType } from '@muster/platform/kube';
import { MANAGE_ANNOTATION } from '../adapter.ts';

export const CONFIRMED_HEALTHY = 'remediation.medik8s.io/manually-confirmed-healthy';

export interface Node extends KubeObject {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export const NODES: ResourceType<Node> = {
  group: '',
  versions: ['v1'],
  kind: 'Node',
  plural: 'nodes',
  // Without its heartbeat times, a Node that is well wakes nobody.
  slim: ({ apiVersion, kind, metadata, status }) => ({
    apiVersion,
    kind,
    metadata: {
      ...metadata,
      annotations: Object.fromEntries(
        Object.entries(metadata.annotations ?? {}).filter(([name]) =>
          [MANAGE_ANNOTATION, CONFIRMED_HEALTHY].includes(name),
        ),
      ),
    },
    status: {
      conditions: status?.conditions?.map(({ type, status, reason, message, lastTransitionTime }) => ({
        type,
        status,
        reason,
        message,
        lastTransitionTime,
      })),
    },
  }),
};
