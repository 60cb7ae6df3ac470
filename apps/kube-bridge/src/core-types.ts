import { builtInType, type KubeObject } from '@muster/platform/kube';

/** The types that more than one adapter watches. Sharing a definition shares the informer. */

export interface ServicePort {
  readonly name?: string;
  readonly protocol?: string;
  readonly appProtocol?: string;
  readonly port: number;
  readonly targetPort?: number | string;
}

export interface Service extends KubeObject {
  readonly spec: {
    readonly type?: string;
    readonly clusterIP?: string;
    readonly selector?: Readonly<Record<string, string>>;
    readonly ports?: readonly ServicePort[];
    readonly ipFamilies?: readonly string[];
    readonly publishNotReadyAddresses?: boolean;
  };
}

export const SERVICES = builtInType<Service>('Service');

export interface SliceEndpoint {
  readonly addresses: readonly string[];
  readonly conditions?: { readonly ready?: boolean; readonly serving?: boolean; readonly terminating?: boolean };
  readonly targetRef?: {
    readonly kind?: string;
    readonly namespace?: string;
    readonly name?: string;
    readonly uid?: string;
  };
  readonly nodeName?: string;
  readonly zone?: string;
}

export interface EndpointSlice extends KubeObject {
  readonly addressType: string;
  readonly endpoints?: readonly SliceEndpoint[] | null;
  readonly ports?: readonly Partial<Omit<ServicePort, 'targetPort'>>[] | null;
}

/** On an EndpointSlice, the Service that it belongs to. */
export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export const ENDPOINT_SLICES = builtInType<EndpointSlice>('EndpointSlice', 'discovery.k8s.io');

export const NAMESPACES = builtInType('Namespace');

/** They are read by name, and never watched. */
export const SECRETS = { group: '', apiVersion: 'v1', plural: 'secrets' };
