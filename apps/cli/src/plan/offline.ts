import { assemble, type Item, type Problem } from '@muster/domain/manifests';
import { eventOf } from './events.ts';
import { reportOn, type Report } from './report.ts';

export interface OfflinePlan {
  readonly reports: readonly Report[];
  readonly warnings: readonly Problem[];
  readonly errors: readonly Problem[];
}

/** Plans from files alone, so as if no repair had ever been made. `namespace` is for the workloads of Nodes. */
export function planOffline(items: readonly Item[], namespace: string, now: number): OfflinePlan {
  const { policies, workloads, warnings, errors } = assemble(items, namespace);
  // A Machine and its Node may have one name, and so may the Nodes of two clusters.
  const events = workloads.map((listed, index) => eventOf(listed, String(index), now));
  const snapshot = { events, repairs: [], brake: undefined, now };
  const reports = reportOn(policies, snapshot, ({ uid, workload }) => workloads[Number(uid)]?.name ?? workload);
  return { reports, warnings, errors };
}
