import { customType, type KubeObject } from '@muster/platform/kube';

export interface EntryCondition {
  readonly type?: string;
  readonly status?: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastProbeTime?: string;
  readonly lastTransitionTime?: string;
}

export interface Entry extends KubeObject {
  readonly spec?: object;
  readonly status?: { readonly conditions?: readonly EntryCondition[] };
}

const API = ['networking.istio.io', 'v1', 'v1beta1', 'v1alpha3'] as const;

export const ENTRIES = customType<Entry>('WorkloadEntry', ...API);
export const GROUPS = customType('WorkloadGroup', ...API);

export const AUTO_GROUP = 'istio.io/autoRegistrationGroup';
export const CONTROLLER = 'istio.io/workloadController';
export const CONNECTED_AT = 'istio.io/connectedAt';
export const DISCONNECTED_AT = 'istio.io/disconnectedAt';
export const HEALTH_CHECKS = 'proxy.istio.io/health-checks-enabled';
/** The agent's session, as EPOCH/NUMBER, that the entry was last connected in. */
export const SESSION = 'muster.dev/session';

/** What Muster calls itself where istiod gives the name of its pod. */
export const MUSTER = 'muster';
export const HEALTHY = 'Healthy';
/** The reason in a `Healthy` condition that Muster wrote. */
export const OWN_REASON = 'Muster';

export const annotationOf = (entry: Entry | undefined, name: string): string | undefined =>
  entry?.metadata.annotations?.[name];

/** The group that an automatic entry was registered from. Empty for a manual one. */
export const autoGroupOf = (entry: Entry | undefined): string => annotationOf(entry, AUTO_GROUP) ?? '';

export const isControlled = (entry: Entry | undefined): boolean => annotationOf(entry, CONTROLLER) === MUSTER;

export const healthyOf = (entry: Entry | undefined): EntryCondition | undefined =>
  entry?.status?.conditions?.find(({ type }) => type === HEALTHY);
