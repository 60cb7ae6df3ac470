import { Attachments } from '@muster/agent/server';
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
import { Tallies } from '@muster/domain/health';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';

/** What health-aggregation reads from the store. Standbys keep it current too. */
export interface View {
  readonly workloads: Table<Workload>;
  readonly agents: Table<Agent>;
  readonly maintenances: Table<Maintenance>;
  readonly namespaces: Table<Namespace>;
  readonly policies: Table<RemediationPolicy>;
  readonly policiesByNamespace: SecondaryIndex<RemediationPolicy>;
  readonly events: Table<HealthEvent>;
  /** The events that record an expired session, by the key of their agent. */
  readonly expiredByAgent: SecondaryIndex<HealthEvent>;
  /** The keys of the events that hold a check which a writer has added. */
  withAddedChecks(): Iterable<string>;
  readonly tallies: Tallies;
  readonly totals: Table<ServiceHealth>;
  readonly attachments: Attachments;
  readonly workloadsByNamespace: SecondaryIndex<Workload>;
}

export const eventKeyOf = ({ metadata, spec }: Workload): string =>
  healthSubject(metadata.namespace, spec.service, metadata.name);

export function openView(store: Store): View {
  const workloads = store.table(kinds.Workload);
  const policies = store.table(kinds.RemediationPolicy);
  const events = store.table(healthEvents);
  const added = events.index(({ conditions }) => (conditions.some((condition) => condition.added) ? [''] : []));
  return {
    workloads,
    agents: store.table(kinds.Agent),
    maintenances: store.table(kinds.Maintenance),
    namespaces: store.table(kinds.Namespace),
    policies,
    policiesByNamespace: policies.index(({ metadata }) => [metadata.namespace]),
    events,
    expiredByAgent: events.index(({ namespace, agent, expiredSession }) =>
      expiredSession ? [kinds.Agent.key(namespace, agent)] : [],
    ),
    withAddedChecks: () => added.keys(''),
    tallies: events.attach(new Tallies()),
    totals: store.table(serviceTotals),
    attachments: new Attachments(workloads),
    workloadsByNamespace: workloads.index(({ metadata }) => [metadata.namespace]),
  };
}
