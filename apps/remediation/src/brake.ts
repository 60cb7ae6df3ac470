import { apiCalls, repairBrake, type RepairBrake } from '@muster/contracts';
import { formatTime, SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import type { Responder } from '@muster/platform/nats';
import { WorkQueue } from '@muster/platform/runtime';
import { compact, StoreFullError, type UrgentRecord } from '@muster/platform/store';

/** Answers requests to pause or resume all repairs. It needs no room in the store, and no lead. */
export function serveBrake(responder: Responder, brake: UrgentRecord<RepairBrake>): void {
  const { log, clock } = responder;
  responder.handle(apiCalls.setBrake, async ({ paused, by, byDescription, reason }) => {
    const isChange = paused !== (brake.get()?.paused ?? false);
    const stored = await brake.update((current) =>
      current?.paused === paused
        ? { ...current, reason: reason || current.reason }
        : { paused, by, byDescription, reason, since: formatTime(clock.now()) },
    );
    if (isChange) log.warn({ by, reason }, paused ? 'all repairs are paused' : 'repairs are resumed');
    const position = brake.table.sequenceOf(repairBrake.keyOf(stored));
    return { outcome: isChange ? 'configured' : 'unchanged', resource: repairBrake.codec.encode(stored), position };
  });
}

/** Calls `onKnown` once the brake is up to date with a pause that another replica took while the store was full. */
export function keepBrake(term: Term, brake: UrgentRecord<RepairBrake>, onKnown: () => void): void {
  let isKnown = false;
  const queue = new WorkQueue(term, 'brake', async () => {
    if (!isKnown) await brake.refresh();
    if (!isKnown && !term.scope.isOver()) onKnown();
    isKnown = true;
    try {
      await brake.settle();
      return undefined;
    } catch (error) {
      if (error instanceof StoreFullError) return SECOND;
      throw error;
    }
  });
  brake.changes.on(term.scope, () => queue.add(''));
  queue.add('');
  compact(term, brake.table);
}
