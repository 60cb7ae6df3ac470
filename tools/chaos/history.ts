import type { HealthEvent } from '@muster/contracts';

export type SeenEvent = Pick<
  HealthEvent,
  'namespace' | 'workload' | 'uid' | 'revision' | 'state' | 'previousState' | 'time'
> &
  Readonly<{ gap: boolean }>;

/** What a run notes down. Workloads go by name, and times are milliseconds on the run's own clock. */
export type Fact =
  | { type: 'fault'; kind: string; target: string }
  /** The store is about to be destroyed. */
  | { type: 'store-lost' }
  /** `value` is null for a deletion. One that is not acknowledged may or may not have been stored. */
  | { type: 'write'; key: string; value: string | null; acknowledged: boolean }
  | { type: 'read'; values: Readonly<Record<string, string>> }
  | { type: 'event'; subscriber: string; isDurable: boolean; event: SeenEvent }
  | { type: 'reset'; subscriber: string }
  /** Workloads became, or ceased to be, broken or out of reach. */
  | { type: 'down' | 'up'; cause: 'broken' | 'unreachable'; workloads: readonly string[] }
  | { type: 'policy'; name: string; targets: readonly string[]; maxUnhealthy: number; maxInFlight: number }
  /** A repair's record, as stored. */
  | { type: 'repair'; uid: string; policy: string; started: number; ended: number | null }
  /** An action ran, or a webhook was called. */
  | { type: 'step'; by: 'action' | 'webhook'; id: string; workload: string }
  | { type: 'members'; meshes: Readonly<Record<string, readonly string[]>> }
  /** The views were compared with the truth until they agreed, or for longer than is promised. */
  | { type: 'settled'; healedAt: number; differences: readonly string[] };

export type Entry = Readonly<Fact & { at: number }>;

export type History = readonly Entry[];

export type Note = (fact: Fact) => void;

export const entriesOf = <Type extends Entry['type']>(history: History, type: Type): (Entry & { type: Type })[] =>
  history.filter((entry): entry is Entry & { type: Type } => entry.type === type);
