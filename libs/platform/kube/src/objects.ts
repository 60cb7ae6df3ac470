export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
}

export interface ObjectMeta {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly finalizers?: readonly string[];
  readonly ownerReferences?: readonly OwnerReference[];
}

export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

export interface Name {
  readonly namespace?: string;
  readonly name: string;
}

/** A kind of object at one version of its API. */
export interface Endpoint {
  readonly apiVersion: string;
  readonly plural: string;
}

/** A kind of object as the bridge watches it. */
export interface ResourceType<T extends KubeObject = KubeObject> {
  /** Empty for the core group. */
  readonly group: string;
  /** The first that the cluster serves is used. */
  readonly versions: readonly [string, ...string[]];
  readonly kind: string;
  readonly plural: string;
  /** Its definition may be missing, and come later. */
  readonly isCustom?: boolean;
  readonly labelSelector?: string;
  /** Keeps what is needed of an object. It saves memory, and a change to anything else wakes nobody. */
  readonly slim?: (object: T) => T;
}

export const keyOf = ({ namespace, name }: Name): string => (namespace ? `${namespace}/${name}` : name);

export function nameIn(key: string): Name {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export const apiVersionOf = (group: string, version: string): string =>
  group === '' ? version : `${group}/${version}`;

export const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

export function pathOf(
  { apiVersion, plural }: Endpoint,
  { namespace, name }: Partial<Name> = {},
  subresource?: string,
): string {
  const root = apiVersion.includes('/') ? 'apis' : 'api';
  const steps = [
    root,
    ...apiVersion.split('/'),
    ...(namespace ? ['namespaces', namespace] : []),
    plural,
    name,
    subresource,
  ];
  return steps.map((step) => (step === undefined ? '' : `/${encodeURIComponent(step)}`)).join('');
}

export const ownerReferenceTo = (
  { apiVersion, kind, metadata: { name, uid } }: KubeObject,
  controller = false,
): OwnerReference => ({
  apiVersion,
  kind,
  name,
  uid,
  controller,
});

/** Kubernetes keeps times to the second. */
export const kubeTime = (time: number | string): string => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
