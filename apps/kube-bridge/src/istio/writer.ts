import { hasCode, isSame, SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { nameIn } from '@muster/platform/kube';
import { Reconciler } from '../reconciler.ts';
import { mergePatch } from './merge-patch.ts';
import { bodyOf, planEntry, remembers, type Plan } from './plan.ts';
import { ENTRIES, isControlled, type Entry } from './types.ts';
import { workloadKeyOf, type IstioView, type Pair } from './view.ts';

/** Does for managed entries what istiod does. `holdMs` is how long agents get to return to a store that forgot them. */
export function writeEntries(term: Term, view: IstioView, holdMs: number): void {
  const { entries, groups, workloads, bridge } = view;
  const heldSince = new Map<string, number>();

  /** How much longer the entry must be left alone. */
  function holdOn(key: string, { entry, owner }: Pair): number {
    const sequence = workloads.sequenceOf(workloadKeyOf(key));
    if (!entry || !isControlled(entry) || remembers(entry, workloads.watch.epoch, sequence)) {
      heldSince.delete(key);
      return 0;
    }
    // No agent can return before what it names has been imported again.
    const imports = owner === entry ? view.entryImports : view.groupImports;
    if (owner && !imports.outcomeOf(owner)) return Math.max(holdMs, SECOND);
    const since = heldSince.get(key) ?? term.clock.monotonic();
    heldSince.set(key, since);
    return Math.max(0, since + holdMs - term.clock.monotonic());
  }

  async function carryOut(key: string, { entry, group }: Pair, { isDeleted, body, conditions }: Plan): Promise<void> {
    const { api } = bridge;
    const name = nameIn(key);
    if (entry && isDeleted) return api.delete(entries, entry.metadata);
    let written = entry;
    if (body && entry && !isSame(bodyOf(entry), body)) {
      const metadata = { ...body.metadata, resourceVersion: entry.metadata.resourceVersion };
      written = await api.patch<Entry>(entries, name, mergePatch(bodyOf(entry), { ...body, metadata }));
    } else if (body && !entry && group?.metadata.deletionTimestamp === undefined) {
      const whole = {
        apiVersion: entries.apiVersion,
        kind: ENTRIES.kind,
        ...body,
        metadata: { ...body.metadata, ...name },
      };
      written = await api.create<Entry>(entries, whole);
    }
    if (!written || !conditions || isSame(conditions, written.status?.conditions)) return;
    const { resourceVersion } = written.metadata;
    await api.patch(entries, name, { metadata: { resourceVersion }, status: { conditions } }, 'status');
  }

  const queue = new Reconciler(term, 'istio-entries', [entries, groups], async (key) => {
    const pair = view.pairOf(key);
    const heldMs = holdOn(key, pair);
    if (!pair.isManaged || !(pair.entry ?? pair.group)) return undefined;
    if (!term.isLeading() || !entries.served) return SECOND;
    const plan = planEntry({ ...pair, epoch: workloads.watch.epoch, isHeld: heldMs > 0 }, term.clock.now());
    if (plan.lacksCheck && pair.owner) {
      const cause = 'Istio routes by the Healthy condition, and Muster has no check to set it by';
      bridge.recorder.warn(pair.owner, {
        reason: 'NoCheck',
        message: `${cause}; give the group a probe, or the agent a check`,
      });
    }
    try {
      await carryOut(key, pair, plan);
    } catch (error) {
      // The entry has moved on, and the watch is about to say so.
      if (hasCode(error, 'conflict') || hasCode(error, 'not-found')) return SECOND;
      if (!hasCode(error, 'invalid') || !pair.owner) throw error;
      bridge.recorder.warn(pair.owner, { reason: 'EntryRefused', message: error.message });
    }
    if (plan.wakeAt !== undefined) return plan.wakeAt - term.clock.now();
    return heldMs > 0 ? heldMs : undefined;
  });
  view.follow(term, queue);
}
