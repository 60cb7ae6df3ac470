import { builtInType, pick, type Condition, type KubeObject, type ResourceType } from '@muster/platform/kube';
import { MANAGE_ANNOTATION } from '../adapter.ts';

export const CONFIRMED_HEALTHY = 'remediation.medik8s.io/manually-confirmed-healthy';
/** On OpenShift: the Node's Machine as NAMESPACE/NAME, the configuration that it has, and the one that it should have. */
export const MACHINE = 'machine.openshift.io/machine';
export const CURRENT_CONFIG = 'machineconfiguration.openshift.io/currentConfig';
export const DESIRED_CONFIG = 'machineconfiguration.openshift.io/desiredConfig';
const KEPT_ANNOTATIONS = [MANAGE_ANNOTATION, CONFIRMED_HEALTHY, MACHINE, CURRENT_CONFIG, DESIRED_CONFIG];
const CONTROL_PLANE_ROLES = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export interface Node extends KubeObject {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export const isControlPlane = ({ metadata: { labels = {} } }: Node): boolean =>
  CONTROL_PLANE_ROLES.some((role) => Object.hasOwn(labels, role));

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
