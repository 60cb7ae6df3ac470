import type { AuditEntry, HealthEvent, MeshClaim, RepairBrake } from '@muster/contracts';
import type { ErrorCode } from '@muster/contracts/core';
import type { AvailabilityReport, HistoryEntry } from '@muster/domain/history';
import type { Cause } from '@muster/domain/model';

type Fields = Readonly<Record<string, unknown>>;

/** A resource as the gateway shows it. */
export interface ApiObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
  readonly spec: Fields;
  readonly status: Fields;
}

/** A service whose work is out of date. */
export interface Staleness {
  readonly service: string;
  /** A bridge's name. Empty for any other service. */
  readonly cluster: string;
  readonly since: string;
  readonly message: string;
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

export type DeleteOptions = WriteOptions &
  Readonly<{
    /** Delete a WorkloadGroup that has workloads, or a Mesh that has members. */
    force?: boolean;
  }>;

/** `down` is the deepest dependency that is down, as NAMESPACE/SERVICE, and `backAt` when the last one came back. */
export type ServiceDependencies = Readonly<{ namespace: string; service: string; down?: string; backAt?: string }>;

/** An error, as in RFC 9457. */
export interface ProblemDocument {
  readonly type: string;
  readonly title: string;
  readonly status: number;
  readonly code: ErrorCode;
  readonly detail: string;
  readonly errors?: readonly Readonly<{ field: string; message: string }>[];
}

export const LARGEST_BODY_BYTES = 1024 * 1024;
export const MOST_BULK_ITEMS = 1000;

/** What came of one of many writes. */
export type BulkAnswer = Readonly<{ outcome: string } | { problem: ProblemDocument }>;

/** Each is a time with a zone, or a duration before now. */
export type Interval = Readonly<{ since?: string; until?: string }>;

/** `next` is the time of the first that is left out, if there were too many. */
export type Page<Item> = Readonly<{ items: readonly Item[]; next?: string }>;

export type { AuditEntry, AvailabilityReport, HistoryEntry };

export interface Drain {
  readonly drained: boolean;
  readonly waitingFor: readonly string[];
}

export interface CheckUpdate {
  readonly status: 'passing' | 'warning' | 'failing';
  readonly message?: string;
  /** `advisory`, `readiness`, `liveness` or `startup`. It is needed to add a check, and kept after that. */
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
  readonly stale?: readonly Staleness[];
  readonly namespace: string;
  readonly workload: string;
  readonly state: string;
  readonly probing?: HealthEvent['probing'];
  /** `incident` is NAMESPACE/NAME, or empty while there is none. */
  readonly rootCause?: Readonly<{ summary: string; incident: string }>;
  readonly traffic: { readonly receives: boolean; readonly summary: string; readonly causes: readonly Cause[] };
  readonly repair: RepairExplanation;
  /** What keeps a bridge from passing it on to another system. */
  readonly exports: readonly Readonly<{ system: string; bridge: string; message: string; since: string }>[];
}

export interface RepairExplanation {
  readonly summary: string;
  /** What stands in the way whatever the policy. */
  readonly causes: readonly Cause[];
  /** Those that select it. */
  readonly policies: readonly PolicyExplanation[];
  readonly active?: RepairBrief;
  /** The last one that has ended. */
  readonly latest?: RepairBrief;
}

export interface PolicyExplanation {
  readonly name: string;
  readonly dryRun: boolean;
  /** healthy, pending, unhealthy, unsettled or excluded. */
  readonly standing: string;
  readonly summary: string;
  /** When it is due for repair, if it is pending. */
  readonly dueAt: string;
  /** Whether a repair would start now. */
  readonly remediate: boolean;
  readonly expected: number;
  readonly currentHealthy: number;
  readonly budget: string;
  readonly causes: readonly Cause[];
  readonly warnings: readonly string[];
}

export interface RepairBrief {
  readonly name: string;
  readonly policy: string;
  readonly dryRun: boolean;
  readonly attempt: number;
  /** As in "1 of 2, action restart". Empty before the first. */
  readonly step: string;
  readonly outcome: string;
  readonly message: string;
  readonly started: string;
  readonly ended: string;
}

export interface RepairsOverview {
  readonly stale?: readonly Staleness[];
  readonly brake: RepairBrake;
  /** Agents that fell silent together, whose cleanup and repairs wait. */
  readonly heldAgents: readonly (ObjectName & { readonly since: string })[];
  /** The Remediations that have not ended, oldest first. */
  readonly active: readonly ApiObject[];
  /** What keeps a policy from repairing, besides the brake. */
  readonly blocked: readonly Readonly<
    Record<'namespace' | 'policy' | 'reason' | 'message' | 'since', string> & { dryRun: boolean }
  >[];
}

/** What comes of releasing the agents that fell silent together. */
export interface ReleasePlan {
  readonly agents: RepairsOverview['heldAgents'];
  /** Repairs come first, then deletions. */
  readonly effects: readonly ReleaseEffect[];
}

export interface ReleaseEffect {
  readonly namespace: string;
  readonly workloads: readonly string[];
  readonly action: 'repair' | 'delete' | 'none';
  /** What happens to each of them. */
  readonly message: string;
}

export interface TokenRequest {
  /** agent, check-in, reader, operator or admin. */
  readonly role: string;
  readonly namespaces?: readonly string[];
  readonly meshes?: readonly string[];
  /** The durable subscriptions that a reader may work on. */
  readonly subscriptions?: readonly string[];
  readonly serviceAccount?: string;
  /** The one check that the role check-in may set. */
  readonly workload?: string;
  readonly check?: string;
  /** A duration, or `never`. By default 24h for the role `agent`, and otherwise `never`. */
  readonly ttl?: string;
  readonly description?: string;
}

export interface TokenInfo extends Required<Omit<TokenRequest, 'ttl'>> {
  readonly id: string;
  /** valid, expired or revoked. */
  readonly state: string;
  readonly created: string;
  readonly createdBy: string;
  readonly expires: string;
  readonly revoked: string;
  /** For an agent's credential, the id of its join token. */
  readonly joinedWith: string;
}

/** `gap` is set if earlier changes of the workload may have been missed. */
export type WatchedEvent = HealthEvent & { readonly gap?: boolean };

/** One without a namespace follows all. */
export type SubscriptionName = Readonly<{ namespace: string | undefined; name: string }>;

export type SubscriptionSpec = Readonly<{ service?: string; workload?: string; since?: string; ackWait?: string }>;

export type { Subscription as SubscriptionInfo } from '../types.ts';

/** The most events that one pull gives. */
export const LARGEST_BATCH = 1000;

export interface Delivery {
  readonly event: WatchedEvent;
  readonly attempt: number;
  readonly receipt: string;
}

/** An event that a Webhook refused while it accepted others. */
export interface RefusedEventInfo extends Readonly<
  Record<'id' | 'type' | 'source' | 'subject' | 'time' | 'refused' | 'error', string>
> {
  readonly resending: boolean;
  readonly data: object;
}
