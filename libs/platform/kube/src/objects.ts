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

type Versions = readonly [string, ...string[]];

/** A kind of object as the bridge watches it. */
export interface ResourceType<T extends KubeObject = KubeObject> {
  /** Empty for the core group. */
  readonly group: string;
  /** The first that the cluster serves is used. */
  readonly versions: Versions;
  readonly kind: string;
  readonly plural: string;
  /** Its definition may be missing, and come later. */
  readonly isCustom?: boolean;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Keeps what is needed of an object. It saves memory, and a change to anything else wakes nobody. */
  readonly slim?: (object: T) => T;
}

const pluralOf = (kind: string): string => `${kind.toLowerCase().replace(/y$/, 'ie')}s`;

/** A type of Kubernetes' own, at v1. */
export function builtInType<T extends KubeObject>(kind: string, group = ''): ResourceType<T> {
  return { group, versions: ['v1'], kind, plural: pluralOf(kind) };
}

export function customType<T extends KubeObject>(kind: string, group: string, ...versions: Versions): ResourceType<T> {
  return { group, versions, kind, plural: pluralOf(kind), isCustom: true };
}

/** Those labels or annotations whose keys pass. */
export const pick = (texts: ObjectMeta['labels'], keeps: (key: string) => boolean): Record<string, string> =>
  Object.fromEntries(Object.entries(texts ?? {}).filter(([key]) => keeps(key)));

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

export function ownerReferenceTo({ apiVersion, kind, metadata }: KubeObject, controller = false): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller };
}

/** Kubernetes keeps times to the second. */
export const kubeTime = (time: number | string): string => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
