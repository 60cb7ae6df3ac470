import { endOf, expiryOf } from '@muster/domain/health';
import { findingsOn, isUnresolved } from '@muster/domain/incidents';
import { withObserved } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import type { View } from './view.ts';

/** One policy, or one new service, bears on the status of any other, so a burst of them is taken together. */
const MERGE_MS = 250;

/** Keeps the status of ServicePolicies and Silences, and deletes the Silences and Incidents that ended long ago. */
export function keepHouse(term: Term, view: View, keepIncidentsMs: number): void {
  const { scope, clock } = term;

  /** `review` gives what is to be stored, and when to look again. */
  function keep<T>(
    name: string,
    table: Table<T>,
    review: (record: T, now: number) => [T | undefined, number],
  ): WorkQueue {
    const queue = new WorkQueue(term, name, async (key) => {
      let wakeAt = Infinity;
      await table.update(key, (current) => {
        const [next, at] = current === undefined ? [current, Infinity] : review(current, clock.now());
        wakeAt = at;
        return next;
      });
      return wakeAt === Infinity ? undefined : wakeAt - clock.now();
    });
    table.changes.on(scope, ({ key, current }) => current === undefined || queue.add(key));
    queue.addInSlices(table.keys());
    return queue;
  }

  keep('silences', view.silences, (silence, now) => {
    if (now >= expiryOf(silence)) return [undefined, Infinity];
    if (now < endOf(silence)) return [withObserved(silence, [{ type: 'Active', status: 'True' }], now), endOf(silence)];
    const ended = { type: 'Active', status: 'False', reason: 'Ended', message: `it ended at ${silence.spec.until}` };
    return [withObserved(silence, [ended], now), expiryOf(silence)];
  });

  keep('prune', view.incidents, (incident, now) => {
    const expiry = isUnresolved(incident) ? Infinity : Date.parse(incident.status.resolved) + keepIncidentsMs;
    return now < expiry ? [incident, expiry] : [undefined, Infinity];
  });

  const exists = (key: string): boolean => view.fleet.services.has(key);
  const policies = keep('policies', view.policies, (policy, now) => [
    withObserved(policy, findingsOn(policy, view.graph(), exists), now),
    Infinity,
  ]);
  const all = new WorkQueue(term, 'graph', () => Promise.resolve(policies.addInSlices(view.policies.keys())));
  view.policies.changes.on(scope, ({ previous, current }) => {
    if (previous?.metadata.generation !== current?.metadata.generation) all.addSoon('', MERGE_MS);
  });
  view.totals.changes.on(scope, ({ previous, current }) => {
    if (!previous || !current) all.addSoon('', MERGE_MS);
  });
}
