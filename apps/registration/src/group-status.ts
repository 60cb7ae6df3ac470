import type { WorkloadGroup } from '@muster/contracts';
import { withObserved } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import { groupKeysOf, type View } from './view.ts';

/** A wave of registrations costs the group one write. */
const MERGE_MS = 250;

export function keepGroupStatus(term: Term, { groups, workloads, workloadsByGroup }: View): void {
  const queue = new WorkQueue(term, 'groups', async (key) => {
    await groups.update(key, (group) => group && withStatus(group, workloadsByGroup.keys(key).size, term.clock.now()));
  });
  groups.changes.on(term.scope, ({ key, current }) => {
    if (current?.status.observedGeneration !== current?.metadata.generation) queue.add(key);
  });
  workloads.changes.on(term.scope, ({ previous, current }) => {
    if (previous?.status.group === current?.status.group) return;
    for (const workload of [previous, current]) {
      for (const key of workload ? groupKeysOf(workload) : []) queue.addSoon(key, MERGE_MS);
    }
  });
  queue.addInSlices(groups.keys());
}

function withStatus(group: WorkloadGroup, workloads: number, now: number): WorkloadGroup {
  const message = "no agent has registered a workload from it; name it in an agent's file";
  const use = workloads > 0 ? { status: 'True' } : { status: 'False', reason: 'NoWorkloads', message };
  return withObserved(group, [{ type: 'InUse', ...use }], now, { workloads });
}
