import type { MeshClaim } from '@muster/contracts';
import type { Cause } from '@muster/model';

type Fields = Readonly<Record<string, unknown>>;

/** A resource as the gateway shows it. */
export interface ApiObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
  readonly spec: Fields;
  readonly status: Fields;
}

export interface ObjectName {
  /** Ignored for a kind that is not namespaced. */
  readonly namespace: string;
  readonly name: string;
}

/** All that is set must hold. Kinds other than Workload take only the first two. */
export type Filter = Readonly<{
  namespace?: string;
  /** As in `app=web,tier!=db`. */
  labelSelector?: string;
  service?: string;
  workload?: string;
  /** One state, or several with commas between. */
  state?: string;
  mesh?: string;
  agent?: string;
}>;

export type WriteOptions = Readonly<{
  /** The writer's name. Only a resource's manager changes or removes it. */
  manager?: string;
  /** Write even though another manages it. */
  takeOver?: boolean;
  /** Get the answer, and store nothing. */
  dryRun?: boolean;
}>;

export interface CheckUpdate {
  readonly status: 'passing' | 'warning' | 'failing';
  readonly message?: string;
  readonly role?: string;
  /** The check fails unless it is set again within this Go-style duration. */
  readonly ttl?: string;
}

export interface NamespaceExplanation {
  readonly namespace: string;
  /** Empty if it is in no mesh. */
  readonly mesh: string;
  readonly claims: readonly MeshClaim[];
  readonly causes: readonly Cause[];
}

export interface Explanation {
  readonly namespace: string;
  readonly workload: string;
  readonly state: string;
  readonly traffic: { readonly receives: boolean; readonly summary: string; readonly causes: readonly Cause[] };
}
