import { Attachments, type Store, type Table, type TableIndex } from '@muster/bus';
import {
  healthEvents,
  healthSubject,
  kinds,
  serviceTotals,
  type Agent,
  type HealthEvent,
  type Maintenance,
  type Namespace,
  type RemediationPolicy,
  type ServiceHealth,
  type Workload,
} from '@muster/contracts';

/** What health-aggregation reads from the store. Standbys keep it current too. */
export interface View {
  readonly workloads: Table<Workload>;
  readonly agents: Table<Agent>;
  readonly maintenances: Table<Maintenance>;
  readonly namespaces: Table<Namespace>;
  readonly policies: Table<RemediationPolicy>;
  readonly policiesByNamespace: TableIndex<RemediationPolicy>;
  readonly events: Table<HealthEvent>;
  readonly totals: Table<ServiceHealth>;
  readonly attachments: Attachments;
  readonly workloadsByNamespace: TableIndex<Workload>;
}

export const eventKeyOf = ({ metadata, spec }: Workload): string =>
  healthSubject(metadata.namespace, spec.service, metadata.name);

export function openView(store: Store): View {
  const workloads = store.table(kinds.Workload);
  const policies = store.table(kinds.RemediationPolicy);
  return {
    workloads,
    agents: store.table(kinds.Agent),
    maintenances: store.table(kinds.Maintenance),
    namespaces: store.table(kinds.Namespace),
    policies,
    policiesByNamespace: policies.index(({ metadata }) => [metadata.namespace]),
    events: store.table(healthEvents),
    totals: store.table(serviceTotals),
    attachments: new Attachments(workloads),
    workloadsByNamespace: workloads.index(({ metadata }) => [metadata.namespace]),
  };
}
