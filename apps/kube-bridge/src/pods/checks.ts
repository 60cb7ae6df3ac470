import { kinds, type CheckResult, type Draft, type SetCheck, type Workload } from '@muster/contracts';
import { checksOf, findCondition, POD_CHECK } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { titleOf } from '@muster/platform/store';
import type { Bridge } from '../adapter.ts';
import { eventOf, setCheck } from '../health.ts';
import { Reconciler } from '../reconciler.ts';
import type { Pod } from './types.ts';
import type { PodView } from './view.ts';

/** Keeps the check of Kubernetes' readiness on each workload that stands for a pod, and on no other. Keys are workloads'. */
export function reconcileChecks(term: Term, bridge: Bridge, view: PodView): Reconciler {
  const queue = new Reconciler(term, 'pod-checks', view.needs, (key) => reconcile(term, bridge, view, key));
  view.workloads.changes.on(term.scope, ({ key }) => queue.add(key));
  // This is how a check that was lost, or that someone else changed, comes to be set again.
  view.events.changes.on(term.scope, ({ current }) => {
    if (current) queue.add(kinds.Workload.key(current.namespace, current.workload));
  });
  queue.addAll(view.workloads.keys());
  return queue;
}

function verdictOn(view: PodView, workload: Workload): { pod: Pod; result: CheckResult } | undefined {
  const source = view.imports.sourceKeyOf(workload);
  const pods = source === undefined ? view.podsLike(workload) : [view.pods.get(source) ?? []].flat();
  const verdicts = pods.flatMap((pod) =>
    view
      .instancesOf(pod)
      .filter(({ workload: { metadata, spec } }) =>
        source === undefined ? spec.service === workload.spec.service : metadata.name === workload.metadata.name,
      )
      .map(({ workload: { spec }, result }) => {
        // The pod's readiness says nothing of an address that it no longer has.
        const isBehind = source !== undefined && spec.address !== workload.spec.address;
        const message = `Pod "${source ?? ''}" has moved to ${spec.address}`;
        return { pod, result: isBehind ? { ...result, status: 'failing', message } : result };
      }),
  );
  return verdicts.find(({ result }) => result.status !== 'passing') ?? verdicts[0];
}

async function reconcile(term: Term, { manager, recorder }: Bridge, view: PodView, key: string): Promise<void> {
  const workload = view.workloads.get(key);
  if (!workload) return;
  const { namespace, name, uid } = workload.metadata;
  const stored = findCondition(eventOf(view.events, workload)?.conditions ?? [], `check/${POD_CHECK}`);
  const isOurs = stored?.added?.manager === manager;
  const send = (request: Draft<SetCheck>): Promise<void> =>
    setCheck(term, { namespace, workload: name, uid, added: { manager, role: 'readiness' }, ...request });

  const verdict = verdictOn(view, workload);
  const source = view.imports.sourceKeyOf(workload);
  if (!verdict) {
    // An imported workload is about to go as a whole, unless its namespace is skipped.
    const stays = source === undefined || view.skips(source);
    return isOurs && stays ? send({ result: { name: POD_CHECK }, remove: true }) : undefined;
  }
  const { pod, result } = verdict;
  const isTaken = (stored !== undefined && !isOurs) || checksOf(workload).some((check) => check.name === POD_CHECK);
  if (isTaken && source === undefined) {
    const message = `${titleOf(kinds.Workload, namespace, name)} has another check named ${POD_CHECK}, so it does not get this pod's readiness; remove or rename that check`;
    return recorder.warn(pod, { reason: 'Conflict', message });
  }
  const isCurrent = isOurs && stored.reason.toLowerCase() === result.status && stored.message === result.message;
  if (!isCurrent) await send({ result, takeOver: source !== undefined });
}
