import { kinds, type Remediation } from '@muster/contracts';
import { isActive } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { View } from './view.ts';

const KEPT_FOR_EACH_WORKLOAD = 20;

/** Deletes the records of repairs that ended long ago, and all but the latest few of each workload. */
export function pruneRepairs(term: Term, view: View, keepMs: number): void {
  const queue = new WorkQueue(term, 'prune', async (key) => {
    const [namespace = '', workload = ''] = key.split('/');
    const ended = view.repairsOf(namespace, workload).filter((repair) => !isActive(repair));
    const newestFirst = ended
      .map((repair) => ({ repair, dueAt: Date.parse(repair.status.ended) + keepMs }))
      .sort((a, b) => b.dueAt - a.dueAt);
    const kept = newestFirst.slice(0, KEPT_FOR_EACH_WORKLOAD).filter(({ dueAt }) => term.clock.now() < dueAt);
    for (const { repair } of newestFirst.slice(kept.length))
      await view.repairs.update(kinds.Remediation.keyOf(repair), () => undefined);
    const oldest = kept.at(-1);
    return oldest && oldest.dueAt - term.clock.now();
  });
  const review = (repair: Remediation | undefined): void => {
    if (repair && !isActive(repair)) queue.add(`${repair.metadata.namespace}/${repair.spec.workload}`);
  };
  view.repairs.changes.on(term.scope, ({ current }) => review(current));
  void inSlices(term.scope, view.repairs.values(), review);
}
