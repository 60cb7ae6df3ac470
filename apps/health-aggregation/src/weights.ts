import { kinds } from '@muster/contracts';
import { endOf } from '@muster/domain/health';
import { withObserved } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import { serveResources } from '@muster/platform/store';
import type { View } from './view.ts';

/** Takes WeightOverrides, and ends each on time. One that a bridge imported stays, since the bridge would put it back. */
export function keepWeights(term: Term, { weights }: View): void {
  const queue = new WorkQueue(term, 'weights', async (key) => {
    const now = term.clock.now();
    const override = await weights.update(key, (current) => {
      if (!current || (now >= endOf(current) && !current.status.source)) return undefined;
      const ended = now >= endOf(current) && { status: 'False', reason: 'Ended' };
      return withObserved(current, [{ type: 'Active', status: 'True', ...ended }], now);
    });
    const end = override ? endOf(override) : Infinity;
    return now < end && end < Infinity ? end - term.clock.now() : undefined;
  });
  weights.changes.on(term.scope, ({ key, current }) => current === undefined || queue.add(key));
  queue.addInSlices(weights.keys());
  serveResources(term, kinds.WeightOverride, weights);
}
