import type { Term } from '@muster/platform/election';
import type { Informers, KubeApi, KubeObject } from '@muster/platform/kube';
import type { Context, Settings } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import type { EventRecorder } from './event-recorder.ts';
import type { Dispatcher } from './repairs/dispatcher.ts';

export { MANAGE_ANNOTATION } from '@muster/domain/model';

/** On what is imported from a cluster, or made in it for a repair: the cluster's name. */
export const CLUSTER_LABEL = 'muster.dev/cluster';

/** A rule of a ClusterRole. */
export interface Right {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[];
}

/** What one adapter is given to work with. */
export interface Bridge {
  readonly context: Context;
  readonly cluster: string;
  /** The `status.managedBy` of all that is imported from this cluster. */
  readonly manager: string;
  readonly api: KubeApi;
  readonly informers: Informers;
  readonly store: Store;
  readonly recorder: EventRecorder;
  readonly dispatcher: Dispatcher;
  /** Whether `--manage` names this adapter. */
  readonly managesAll: boolean;
  /** Whether the adapter may write to the object, or on its behalf. Otherwise it only observes. */
  manages(object: KubeObject): boolean;
}

/** Translates between Muster and one tool's objects. It decides nothing. */
export interface Adapter<Values = unknown> {
  readonly name: string;
  /** Its objects are Muster's own, or have opted in, so no other controller writes to them. */
  readonly isNative?: boolean;
  /** `manage` is needed on top of `observe`. */
  readonly rights: { readonly observe: readonly Right[]; readonly manage: readonly Right[] };
  /** The mode in which it gets Secrets by name. That right is given for named namespaces only. */
  readonly readsSecrets?: 'observe' | 'manage';
  /** To manage, it binds ClusterRoles. That right is given for named roles only. */
  readonly bindsRoles?: boolean;
  /** It runs whenever this one does, and comes before it in the list of adapters. */
  readonly requires?: Adapter;
  readonly settings?: Settings<Values>;
  /**
   * Asks for its informers, tables and indexes, which standbys keep warm too. It returns what the leader does in each
   * term, which must start from them alone.
   */
  open(bridge: Bridge, settings: Values): (term: Term) => void;
}
