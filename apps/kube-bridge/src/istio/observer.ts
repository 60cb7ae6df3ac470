import { isSame } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { gaugeDisagreements } from '../disagreements.ts';
import { setCheck } from '../health.ts';
import { Reconciler } from '../reconciler.ts';
import { BORROWED_CHECK, borrowedIn, disagreementOn, toBorrow } from './verdicts.ts';
import type { IstioView } from './view.ts';

/** Takes istiod's verdict where Muster has none of its own, and compares the two where it has. */
export function observeEntries(term: Term, view: IstioView): void {
  const { manager, recorder } = view.bridge;
  const disputed = new Set<string>();
  gaugeDisagreements(term, 'istio', () => disputed.size);

  const queue = new Reconciler(term, 'istio-verdicts', [view.entries, view.groups], async (key) => {
    const { entry, workload, event, group, isManaged } = view.pairOf(key);
    const message = entry && event && !isManaged ? disagreementOn(entry, event) : undefined;
    if (message === undefined) disputed.delete(key);
    else if (entry && !disputed.has(key)) {
      disputed.add(key);
      recorder.warn(entry, { reason: 'VerdictDiffers', message, occasion: `${term.clock.now()}` });
    }

    if (!entry || !workload || !event || group) return;
    const result = toBorrow(entry, workload);
    if (isSame(result, borrowedIn(event))) return;
    await setCheck(term, {
      namespace: event.namespace,
      workload: event.workload,
      uid: event.uid,
      result: { name: BORROWED_CHECK, ...result },
      added: { manager, role: 'readiness' },
      remove: !result,
    });
  });
  view.follow(term, queue);
}
