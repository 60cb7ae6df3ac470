import type { HealthEvent } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';

/** Where the workloads of agents live. */
export const FLEET_NAMESPACE = 'default';
/** How far MUSTER_HEALTH and the subscribers may be behind, once the views have settled. */
export const TRAIL_MS = 2 * SECOND;

/** What a fault takes away. An `edge` is an output, a bridge or the like, which the other services do not wait for. */
export type Loss = 'service' | 'edge' | 'nats' | 'agent' | 'everything';

/** What a run notes down. Workloads go by name, and times are milliseconds on the machine's clock. */
export type Fact =
  | { type: 'fault'; kind: string; target: string }
  | { type: 'healed'; kind: string; target: string; takes: Loss; since: number }
  /** The store has been destroyed. */
  | { type: 'store-lost' }
  /** `value` is null for a deletion. One that is not acknowledged may or may not have been stored. */
  | { type: 'write'; key: string; value: string | null; acknowledged: boolean }
  | { type: 'read'; values: Readonly<Record<string, string>> }
  /** A health report was acknowledged, whose results give the workload this state. */
  | { type: 'report'; workload: string; state: string; sentAt: number }
  /** Read from MUSTER_HEALTH, each once and in order. */
  | { type: 'stored'; sequence: number; event: HealthEvent }
  /** `batch` is set where a durable subscriber gets an event at the first attempt. */
  | { type: 'event'; subscriber: string; isDurable: boolean; gap: boolean; event: HealthEvent; batch?: string }
  | { type: 'reset' | 'reconnected'; subscriber: string }
  /** It is owed every change from now on: of one service of the fleet, or else of everything. */
  | { type: 'synced'; subscriber: string; service?: string }
  /** Workloads became, or ceased to be, broken or out of reach. `isolated` adds that no peer reaches their host. */
  | { type: 'down' | 'up'; cause: 'broken' | 'unreachable' | 'isolated'; workloads: readonly string[] }
  | { type: 'policy'; name: string; targets: readonly string[]; maxUnhealthy: number; maxInFlight: number }
  /** A repair's record, as stored. */
  | { type: 'repair'; uid: string; policy: string; started: number; ended: number | null }
  /** An action ran, or a webhook was called. */
  | { type: 'step'; by: 'action' | 'webhook'; id: string; workload: string }
  /** The targets of a policy need a service. */
  | { type: 'dependency'; policy: string; service: string }
  /** An incident's record, as stored, with the services that it covers. Once it is resolved they are none. */
  | { type: 'incident'; uid: string; services: readonly string[] }
  /** What an output now makes of a workload. */
  | { type: 'traffic'; output: string; workload: string; isRouted: boolean }
  /** Namespaces, once for each roll that names or has admitted them. */
  | { type: 'members'; wanted: readonly string[]; admitted: readonly string[] }
  /** The views were compared with the truth until they agreed, or for longer than is promised. */
  | { type: 'settled'; healedAt: number; differences: readonly string[] }
  /** So was one that follows from them, such as an output. */
  | { type: 'compared'; view: string; healedAt: number; differences: readonly string[] }
  /** The Webhook is owed every health event from now on. */
  | { type: 'hooked' }
  /** It has accepted one. */
  | { type: 'posted'; event: HealthEvent }
  /** A request through a router that was running. */
  | { type: 'request'; failure?: string }
  /** Probers check these. */
  | { type: 'probed'; workloads: readonly string[] };

export type Entry = Readonly<Fact & { at: number }>;

export type History = readonly Entry[];

export type Note = (fact: Fact) => void;

export const entriesOf = <Type extends Entry['type']>(history: History, type: Type): (Entry & { type: Type })[] =>
  history.filter((entry): entry is Entry & { type: Type } => entry.type === type);
