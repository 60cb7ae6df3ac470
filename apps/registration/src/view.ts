import { Attachments } from '@muster/agent/server';
import { exportProblems, kinds, type Agent, type Workload } from '@muster/contracts';
import type { Store } from '@muster/platform/store';

/** What registration reads from the store. Standbys keep it current too. */
export type View = Readonly<ReturnType<typeof openView>>;

export const groupKeysOf = ({ metadata, status }: Workload): string[] =>
  status.group === '' ? [] : [kinds.WorkloadGroup.key(metadata.namespace, status.group)];

const needsOf = ({ metadata: { namespace }, spec }: Agent): string[] =>
  spec.claims.flatMap(({ name, group, declared }) => {
    if (declared) return [kinds.Workload.key(namespace, name)];
    return group === '' ? [] : [kinds.WorkloadGroup.key(namespace, group)];
  });

/** Changes whenever the spec of a group or a declared workload that the agent claims does. */
export const versionsOfNeeds = ({ workloads, groups }: View, agent: Agent): string =>
  [...new Set(needsOf(agent))]
    .map((key) => (workloads.get(key) ?? groups.get(key))?.metadata)
    .map((metadata) => metadata && `${metadata.uid} ${metadata.generation}`)
    .join();

export function openView(store: Store) {
  const workloads = store.table(kinds.Workload);
  const agents = store.table(kinds.Agent);
  return {
    workloads,
    agents,
    groups: store.table(kinds.WorkloadGroup),
    namespaces: store.table(kinds.Namespace),
    exportProblems: store.table(exportProblems),
    agentsByNamespace: agents.index(({ metadata }) => [metadata.namespace]),
    attachments: new Attachments(workloads),
    /** By the key of their group. */
    workloadsByGroup: workloads.index(groupKeysOf),
    /** By the key of each group and declared workload that they claim, whether or not it exists. */
    agentsByNeed: agents.index(needsOf),
  };
}
