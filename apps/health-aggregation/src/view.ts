import { Attachments } from '@muster/agent/server';
import {
  healthEvents,
  healthSubject,
  kinds,
  serviceSubject,
  serviceTotals,
  watchedAgents,
  type Workload,
} from '@muster/contracts';
import { mayBeOutlived, Tallies, traitsOf } from '@muster/domain/health';
import { TraitIndex } from '@muster/domain/model';
import { PolicyIndex } from '@muster/domain/remediation';
import type { Store } from '@muster/platform/store';
import { indexByBridge } from './bridges.ts';
import { Shards } from './probers/shards.ts';

/** What health-aggregation reads from the store. Standbys keep it current too. */
export type View = Readonly<ReturnType<typeof openView>>;

export const eventKeyOf = ({ metadata, spec }: Workload): string =>
  healthSubject(metadata.namespace, spec.service, metadata.name);

export function openView(store: Store) {
  const workloads = store.table(kinds.Workload);
  const policies = store.table(kinds.RemediationPolicy);
  const events = store.table(healthEvents);
  const added = events.index(({ conditions }) => (conditions.some((condition) => condition.added) ? [''] : []));
  const lost = events.index((event) => (mayBeOutlived(event) ? [''] : []));
  return {
    workloads,
    agents: store.table(kinds.Agent),
    watchedAgents: store.table(watchedAgents),
    maintenances: store.table(kinds.Maintenance),
    weights: store.table(kinds.WeightOverride),
    namespaces: store.table(kinds.Namespace),
    policies,
    policySelectors: policies.attach(new PolicyIndex()),
    events,
    /** The events that record an expired session, by the key of their agent. */
    expiredByAgent: events.index(({ namespace, agent, expiredSession }) =>
      expiredSession ? [kinds.Agent.key(namespace, agent)] : [],
    ),
    /** The keys of the events that hold a check which a writer has added. */
    withAddedChecks: () => added.keys(''),
    bridged: indexByBridge(events),
    /** The keys of the lost instances that a service could fail open to. */
    mayBeOutlived: () => lost.keys(''),
    /** Those that a flap hold keeps out of traffic. */
    heldByService: events.index(({ namespace, service, flapping }) =>
      flapping?.heldUntil ? [serviceSubject(namespace, service)] : [],
    ),
    shards: new Shards(workloads),
    tallies: events.attach(new Tallies()),
    totals: store.table(serviceTotals),
    attachments: new Attachments(workloads),
    workloadsByTraits: workloads.attach(new TraitIndex(traitsOf)),
  };
}
