// This file imports nothing, so that its declarations can be shipped as they are.

export interface MusterOptions {
  /** The gateway. By default `MUSTER_URL`, or http://127.0.0.1:7400. */
  readonly url?: string;
  /** By default `MUSTER_TOKEN`. */
  readonly token?: string;
  /** The PEM text of the authority that signed Muster's certificates. By default the file that `MUSTER_CA` names. */
  readonly ca?: string;
  /** The bus, which only `register` uses. By default `MUSTER_NATS_URL`, or nats://127.0.0.1:4222. */
  readonly natsUrl?: string;
}

/** Later releases may add states. */
export type State =
  'healthy' | 'degraded' | 'unready' | 'starting' | 'dead' | 'unknown' | 'maintenance' | 'removed' | (string & {});

export interface Condition {
  /** `Connected`, `Started`, `Live`, `Ready`, `check/NAME`, `node/TYPE` or `machine/TYPE`. */
  readonly type: string;
  /** `True`, `False` or `Unknown`. */
  readonly status: string;
  readonly since: string;
  readonly reason: string;
  readonly message: string;
}

/** A workload's whole state. Times are RFC 3339, and text that does not apply is empty. */
export interface HealthEvent {
  readonly namespace: string;
  readonly service: string;
  readonly workload: string;
  readonly uid: string;
  /** Rises by one with each change within a `uid`, from 1. */
  readonly revision: number;
  readonly time: string;
  readonly state: State;
  readonly previousState: State;
  /** What the latest results say, leaving the lease and maintenance aside. */
  readonly lastReportedState: State;
  readonly routable: boolean;
  /** Why it is not healthy. */
  readonly reason: string;
  /** NAMESPACE/NAME */
  readonly mesh: string;
  readonly agent: string;
  readonly cluster: string;
  readonly address: string;
  /** Of a dual-stack instance: its IP address of the other family. */
  readonly secondaryAddress?: string;
  /** Of a workload that probers check: what each location has found. */
  readonly probing?: {
    readonly quorum: number;
    readonly results: readonly Readonly<{ location: string; check: string; status: string; message: string }>[];
  };
  readonly ports: Readonly<Record<string, number>>;
  readonly labels: Readonly<Record<string, string>>;
  readonly tags: readonly string[];
  readonly locality: string;
  readonly network: string;
  readonly weight: number;
  readonly failOpen: boolean;
  readonly conditions: readonly Condition[];
  /** When the workload was registered. */
  readonly created: string;
}

type Fields = Readonly<Record<string, unknown>>;

/** One of Muster's own kinds, as in a file. */
export interface Manifest {
  readonly apiVersion?: string;
  readonly kind: string;
  /** The namespace is `default` by default. */
  readonly metadata: Fields & Readonly<{ name: string; namespace?: string }>;
  readonly spec: Fields;
}

/** A manifest as it is stored, with what Muster observes. */
export interface Resource extends Manifest {
  readonly status: Fields;
}

export interface ListOptions {
  /** Without one, a list has all that the token may see, and a name is looked up in `default`. */
  readonly namespace?: string;
  /** Labels, as in `app=web,tier!=db`. */
  readonly selector?: string;
}

export interface ApplyOptions {
  /** Who writes, if not `manifest`. Only a resource's manager changes or deletes it. */
  readonly manager?: string;
  /** Write even though another manages it. */
  readonly takeOver?: boolean;
  /** Get the answer, and store nothing. */
  readonly dryRun?: boolean;
}

export interface DeleteOptions extends ApplyOptions {
  /** `default` by default. */
  readonly namespace?: string;
  /** Delete a WorkloadGroup that has workloads, or a Mesh that has members. */
  readonly force?: boolean;
}

/** It waits for the workloads that meet all of `workload`, `service`, `agent` and `selector` that are set. */
export interface WaitOptions {
  /** As in `state=healthy`, `state=healthy,degraded`, `routable=3` or `routable=all`. */
  readonly for: string;
  /** `default` by default. */
  readonly namespace?: string;
  readonly workload?: string;
  readonly service?: string;
  readonly agent?: string;
  readonly selector?: string;
  /** A duration, `5m` by default. */
  readonly timeout?: string;
  readonly signal?: AbortSignal;
}

/** All filters that are set must hold. */
export interface WatchOptions {
  readonly namespace?: string;
  readonly service?: string;
  readonly workload?: string;
  /** Labels, as in `app=web,tier!=db`. */
  readonly selector?: string;
  readonly state?: State | readonly State[];
  /** NAMESPACE/NAME */
  readonly mesh?: string;
  /** Start with the changes since this time, or within a duration such as `15m`, in place of a snapshot. */
  readonly since?: Date | string;
  /** Ends the watch, without an error. */
  readonly signal?: AbortSignal;
}

export type WatchUpdate =
  /** A workload as it is when the watch starts, or starts over. */
  | { readonly type: 'snapshot'; readonly event: HealthEvent }
  /** The snapshot is complete, or all that was missed while disconnected has been given. */
  | { readonly type: 'synced' }
  | {
      readonly type: 'change';
      readonly event: HealthEvent;
      /** False if the workload is removed or outside the filters, so that a copy of the fleet should drop it. */
      readonly selected: boolean;
      /** Earlier changes of this workload may have been missed. */
      readonly gap: boolean;
    }
  /** Forget all so far: a new snapshot follows. */
  | { readonly type: 'reset' }
  /** The watch goes on trying, and says `synced` when it has caught up. */
  | { readonly type: 'disconnected'; readonly error: Error };

/** One cause of trouble, with all that it has taken down. Times are RFC 3339, and empty until they have come. */
export interface Incident {
  readonly metadata: Readonly<{ namespace: string; name: string; uid: string }>;
  readonly status: {
    /** `open`, `recovering` or `resolved`. */
    readonly state: string;
    /** `warning` or `critical`. */
    readonly severity: string;
    readonly summary: string;
    readonly cause: Readonly<{ type: string; namespace: string; name: string; service: string }>;
    readonly affected: readonly Readonly<{ namespace: string; service: string }>[];
    readonly started: string;
    readonly paged: string;
    readonly resolved: string;
    /** Empty unless a Silence or a maintenance covers it. */
    readonly silencedBy: string;
    readonly timeline: readonly Readonly<{ time: string; message: string }>[];
  };
}

export type IncidentUpdate =
  | { readonly type: 'snapshot' | 'change' | 'deleted'; readonly incident: Incident }
  | Exclude<WatchUpdate, { readonly event: HealthEvent }>;

export interface SubscriptionOptions {
  /** The namespace that it follows and belongs to. Without one it follows all. */
  readonly namespace?: string;
  readonly service?: string;
  readonly workload?: string;
  /** A new subscription starts with the changes since this time or duration, in place of each workload's state. */
  readonly since?: Date | string;
  /** How long a worker may be silent before its event goes to another: a duration, `30s` by default. */
  readonly ackWait?: string;
}

export interface SubscribeOptions extends SubscriptionOptions {
  /** Ends this worker, without an error, once the event in hand is done. */
  readonly signal?: AbortSignal;
  /** The most events to take at once, and so the most that are repeated if this worker dies. 1,000 by default. */
  readonly batchSize?: number;
  /** Called when an outage begins. The worker goes on trying. */
  readonly onDisconnect?: (error: Error) => void;
}

export interface Subscription {
  readonly name: string;
  /** Empty for all, as are `service` and `workload`. */
  readonly namespace: string;
  readonly service: string;
  readonly workload: string;
  readonly ackWait: string;
  /** How many events are not yet acknowledged. */
  readonly pending: number;
  readonly created: string;
  /** Its consumer on the stream MUSTER_HEALTH, for a plain NATS client. */
  readonly consumer: string;
}

export interface Delivery {
  /** 1, unless a worker may have had a try at the event before. */
  readonly attempt: number;
  /** Earlier changes of this workload may have been missed. */
  readonly gap: boolean;
}

export interface ServiceViewOptions {
  /** `default` by default. */
  readonly namespace?: string;
  /** Only this mesh's members get traffic. `muster-system/default` by default. */
  readonly mesh?: string;
  /** Only instances with this tag. Such a view never fails open. */
  readonly tag?: string;
  /** Called after an instance of the service has changed. */
  readonly onChange?: (view: ServiceView) => void;
  readonly signal?: AbortSignal;
}

/** Who should get a service's traffic. While Muster cannot be reached, it holds what it last knew. */
export interface ServiceView {
  readonly instances: readonly HealthEvent[];
  /** None is routable, so `instances` are silent ones that were when they last reported. */
  readonly isFailingOpen: boolean;
  /** Why the view may be out of date, if it may. */
  readonly problem: string | undefined;
  /** One of `instances` at random, by weight. */
  pick(): HealthEvent | undefined;
  close(): Promise<void>;
}

/**
 * It fails if it throws, times out or gives `false`, and warns if it gives `{ warning: 'why' }`. Anything else passes.
 * The signal aborts when its time is up.
 */
export type CheckFunction = (signal: AbortSignal) => unknown;

export interface CheckOptions {
  readonly run: CheckFunction;
  /** `readiness` by default. */
  readonly role?: 'startup' | 'liveness' | 'readiness' | 'advisory';
  /** The workload has this tag while the check passes, and the check has no say in the state. */
  readonly setsTag?: string;
  readonly initialDelaySeconds?: number;
  /** 10 by default. */
  readonly periodSeconds?: number;
  /** The period after a result that differs from the verdict, until a threshold is met. */
  readonly retrySeconds?: number;
  /** 1 by default. */
  readonly timeoutSeconds?: number;
  /** 1 by default. */
  readonly successThreshold?: number;
  /** 3 by default. */
  readonly failureThreshold?: number;
}

export interface RegisterOptions {
  /** Of the workload, and of this process as its agent. No other process may have it. */
  readonly name: string;
  /** `default` by default. */
  readonly namespace?: string;
  readonly service?: string;
  readonly address?: string;
  readonly ports?: Readonly<Record<string, number>>;
  readonly labels?: Readonly<Record<string, string>>;
  readonly tags?: readonly string[];
  /** region/zone/subzone */
  readonly locality?: string;
  readonly network?: string;
  readonly weight?: number;
  readonly failOpen?: boolean;
  /** How long it stays after its lease has run out: a duration. */
  readonly cleanupAfter?: string;
  /** By name. */
  readonly checks?: Readonly<Record<string, CheckFunction | CheckOptions>>;
  /** A token of the role `agent`, if the client's own is not one. */
  readonly joinToken?: string;
  /** Where the secret that goes with a join token is kept. By default under `$XDG_STATE_HOME/muster`. */
  readonly dataDir?: string;
  /** How long to wait to be registered before giving up, 10 by default. With 0 it does not wait, and never gives up. */
  readonly waitSeconds?: number;
}

export interface Registration {
  /** Why results do not reach Muster, if they do not. */
  readonly problem: string | undefined;
  /** Runs every check now. The results count towards the thresholds like any others. */
  checkNow(): Promise<void>;
  /** Removes the workload and lets go of the bus. It never rejects: if Muster is away, the lease runs out. */
  close(): Promise<void>;
}
