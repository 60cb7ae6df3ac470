import { Attachments } from '@muster/agent/server';
import { kinds, type Agent, type Namespace, type Workload, type WorkloadGroup } from '@muster/contracts';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';

/** What registration reads from the store. Standbys keep it current too. */
export interface View {
  readonly workloads: Table<Workload>;
  readonly groups: Table<WorkloadGroup>;
  readonly agents: Table<Agent>;
  readonly namespaces: Table<Namespace>;
  readonly agentsByNamespace: SecondaryIndex<Agent>;
  readonly attachments: Attachments;
  /** By the key of their group. */
  readonly workloadsByGroup: SecondaryIndex<Workload>;
  /** By the key of each group and declared workload that they claim, whether or not it exists. */
  readonly agentsByNeed: SecondaryIndex<Agent>;
}

export const groupKeysOf = ({ metadata, status }: Workload): string[] =>
  status.group === '' ? [] : [kinds.WorkloadGroup.key(metadata.namespace, status.group)];

const needsOf = ({ metadata: { namespace }, spec }: Agent): string[] =>
  spec.claims.flatMap(({ name, group, declared }) => {
    if (declared) return [kinds.Workload.key(namespace, name)];
    return group === '' ? [] : [kinds.WorkloadGroup.key(namespace, group)];
  });

export function openView(store: Store): View {
  const workloads = store.table(kinds.Workload);
  const agents = store.table(kinds.Agent);
  return {
    workloads,
    agents,
    groups: store.table(kinds.WorkloadGroup),
    namespaces: store.table(kinds.Namespace),
    agentsByNamespace: agents.index(({ metadata }) => [metadata.namespace]),
    attachments: new Attachments(workloads),
    workloadsByGroup: workloads.index(groupKeysOf),
    agentsByNeed: agents.index(needsOf),
  };
}
