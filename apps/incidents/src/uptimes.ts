import { COVERAGE_SUBJECT, uptimeSubject, type Uptime } from '@muster/contracts';
import { DAY, SECOND } from '@muster/contracts/core';
import { extendCoverage, recordUptime, type UptimeState } from '@muster/domain/history';
import { evaluateUptime, serviceKey, serviceOf } from '@muster/domain/incidents';
import { lapseOf, type Leaders, type Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import { compact } from '@muster/platform/store';
import type { View } from './view.ts';

/** A service that flaps costs a write this often. Each change keeps its own time. */
const MERGE_MS = 250;
const COVERAGE_EVERY_MS = 5 * SECOND;

type Name = Pick<Uptime, 'namespace' | 'service'>;
type Watched = Name & { state: UptimeState; readonly unwritten: Readonly<{ state: UptimeState; time: number }>[] };

/** Records when each service was up, and for which time that record is complete. */
export function keepUptimes(term: Term, view: View, leaders: Leaders): void {
  const { scope, clock } = term;
  /** By the subject of each record. */
  const services = new Map<string, Watched>();
  const unwritten = new Set<string>();
  const troubled = new Set<Name>();
  /** It has seen every change of this time. Undefined while health-aggregation is not at work. */
  let watched: { from: number; until: number } | undefined;

  const queue = new WorkQueue(term, 'uptimes', async () => {
    const covered = watched && { ...watched };
    await Promise.all([...unwritten].map(write));
    // Only now, since time that is covered and has no outage counts as up.
    if (covered)
      await view.coverage.update(COVERAGE_SUBJECT, (before) => extendCoverage(before, covered.from, covered.until));
    return COVERAGE_EVERY_MS;
  });

  async function write(key: string): Promise<void> {
    const service = services.get(key);
    const changes = [...(service?.unwritten ?? [])];
    if (!service) return;
    await view.uptimes.update(key, (before) =>
      changes.reduce((record, { state, time }) => recordUptime(record, service, state, time), before),
    );
    service.unwritten.splice(0, changes.length);
    if (service.unwritten.length > 0) return;
    unwritten.delete(key);
    if (service.state === 'absent') services.delete(key);
  }

  function review({ namespace, service: name }: Name, time = clock.now(), always = false): void {
    const [key, id] = [uptimeSubject(namespace, name), serviceKey(namespace, name)];
    const tally = view.fleet.services.get(id);
    const state = evaluateUptime(tally, view.graph().needed(id, tally?.instances ?? 0));
    const known = services.get(key);
    if (known?.state === state && !always) return;
    const service = known ?? { namespace, service: name, state, unwritten: [] };
    services.set(key, Object.assign(service, { state }));
    troubled[state === 'down' ? 'add' : 'delete'](service);
    service.unwritten.push({ state, time });
    unwritten.add(key);
    if (watched) watched.until = Math.max(watched.until, time);
    queue.addSoon('', MERGE_MS);
  }

  view.events.changes.on(scope, ({ current, final }) => {
    const event = current ?? final;
    if (event?.service) review(event, Math.min(Date.parse(event.time), clock.now()));
  });
  view.policies.changes.on(scope, ({ previous, current }) => {
    if (previous?.metadata.generation === current?.metadata.generation) return;
    for (const policy of [previous, current])
      if (policy) review({ namespace: policy.metadata.namespace, service: serviceOf(policy) });
  });
  leaders.changes.on(scope, () => {
    const lease = leaders.all.get('health-aggregation');
    if (!lease || lapseOf(lease) || !view.events.watch.synced) watched = undefined;
    else if (!watched) {
      watched = { from: clock.now(), until: clock.now() };
      queue.add('');
    } else if (lease.isRenewed) watched.until = Math.max(watched.until, clock.now() - lease.ageMs);
    // One whose last instance was cleaned up is forgotten without an event.
    for (const service of troubled)
      if (!view.fleet.services.has(serviceKey(service.namespace, service.service))) review(service);
  });

  // This also drops what is past its time.
  const reviewAll = (): void => {
    const present = [...view.fleet.services.values()].map(({ namespace, name }) => ({ namespace, service: name }));
    const all = [...view.uptimes.values(), ...present.filter(({ service }) => service !== '')];
    for (const service of all) review(service, clock.now(), true);
  };
  reviewAll();
  scope.every(DAY, reviewAll);
  compact(term, view.uptimes);
}
