import {
  kinds,
  repairBrake,
  type HealthEvent,
  type Remediation,
  type RemediationPolicy,
  type RepairBrake,
  type Webhook,
} from '@muster/contracts';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';
import { Watched } from './watched.ts';

/** What remediation reads from the store. A workload's health event says all that it needs to know of it. */
export interface View {
  readonly policies: Table<RemediationPolicy>;
  readonly repairs: Table<Remediation>;
  readonly webhooks: Table<Webhook>;
  readonly brake: Table<RepairBrake>;
  readonly watched: Watched;
  readonly events: Table<HealthEvent>;
  readonly eventsByNamespace: SecondaryIndex<HealthEvent>;
  repairsOf(namespace: string, workload: string): Remediation[];
}

export function openView(store: Store): View {
  const repairs = store.table(kinds.Remediation);
  const watched = new Watched(store);
  const { events } = watched;
  const byWorkload = repairs.index(({ metadata, spec }) => [`${metadata.namespace}/${spec.workload}`]);
  return {
    policies: store.table(kinds.RemediationPolicy),
    repairs,
    webhooks: store.table(kinds.Webhook),
    brake: store.table(repairBrake),
    watched,
    events,
    eventsByNamespace: events.index(({ namespace }) => [namespace]),
    repairsOf: (namespace, workload) => byWorkload.values(`${namespace}/${workload}`),
  };
}
