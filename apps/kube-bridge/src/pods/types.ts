import { CONSUL_PREFIX } from '@muster/domain/model';
import { builtInType, pick, type KubeObject, type ObjectMeta, type ResourceType } from '@muster/platform/kube';
import { exposedPathsOf } from './exposed-paths.ts';

export const REGION_LABEL = 'topology.kubernetes.io/region';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';
/** The injector's copy of the whole pod. */
const ORIGINAL_POD = `${CONSUL_PREFIX}original-pod`;

export interface NamedPort {
  readonly name?: string;
  readonly port: number;
}

export interface Pod extends KubeObject {
  /** Worked out as the pod is read, so that neither its probes nor the injector's copy need be kept. */
  readonly exposedPaths?: string;
  readonly spec: {
    readonly nodeName?: string;
    readonly containers: readonly {
      readonly ports?: readonly { readonly name?: string; readonly containerPort: number }[];
    }[];
  };
  readonly status: {
    readonly hostIP?: string;
    readonly podIPs?: readonly { readonly ip: string }[];
    /** Kept only for Consul's agents. */
    readonly conditions?: readonly { readonly type: string; readonly status: string }[];
  };
}

const isConsulAgent = ({ labels }: ObjectMeta): boolean => labels?.app === 'consul' && labels.component === 'client';

export const isReadyConsulAgent = ({ metadata, status }: Pod): boolean =>
  isConsulAgent(metadata) && status.conditions?.some((condition) => condition.status === 'True') === true;

export const addressesOf = ({ status }: Pod): string[] => status.podIPs?.map(({ ip }) => ip) ?? [];

function identityOf({ name, namespace, uid, resourceVersion, creationTimestamp }: ObjectMeta): ObjectMeta {
  return { name, namespace, uid, resourceVersion, creationTimestamp };
}

export const PODS: ResourceType<Pod> = {
  ...builtInType('Pod'),
  slim: ({ apiVersion, kind, metadata, spec, status }) => ({
    apiVersion,
    kind,
    exposedPaths: metadata.annotations?.[ORIGINAL_POD] && exposedPathsOf(spec, metadata.annotations[ORIGINAL_POD]),
    metadata: {
      ...identityOf(metadata),
      deletionTimestamp: metadata.deletionTimestamp,
      labels: metadata.labels,
      annotations: pick(
        metadata.annotations,
        (key) => key.startsWith('muster.dev/') || (key.startsWith(CONSUL_PREFIX) && key !== ORIGINAL_POD),
      ),
    },
    spec: {
      nodeName: spec.nodeName,
      containers: spec.containers.map(({ ports }) => ({
        ports: ports?.map(({ name, containerPort }) => ({ name, containerPort })),
      })),
    },
    status: {
      hostIP: status.hostIP,
      podIPs: status.podIPs,
      conditions: isConsulAgent(metadata) ? status.conditions?.filter(({ type }) => type === 'Ready') : undefined,
    },
  }),
};

/** Nodes, with nothing but where they are. */
export const NODE_PLACES: ResourceType = {
  ...builtInType('Node'),
  slim: ({ apiVersion, kind, metadata }) => ({
    apiVersion,
    kind,
    metadata: {
      ...identityOf(metadata),
      labels: pick(metadata.labels, (key) => key === REGION_LABEL || key === ZONE_LABEL),
    },
  }),
};
