import { HealthEvent, kinds, RemediationPolicy } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Store } from '@muster/platform/store';
import { startNats, storeEvents, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { WatchedNamespaces } from './watched-namespaces.ts';

const policyIn = (namespace) => RemediationPolicy.create({ metadata: { namespace, name: 'all' } });

it.each([
  ['the first policy of all', []],
  ['one that follows another', ['elsewhere']],
])("keeps a namespace's health from its first policy on, with all that came before: %s", async (_, earlier) => {
  const { url } = await startNats();
  const open = () => new Store(new Bus(testContext(), { url, identity: { namespace: '', name: 'test' } }));
  const [writer, reader] = [open(), open()];
  const policies = writer.table(kinds.RemediationPolicy);
  const watched = new WatchedNamespaces(reader);
  for (const store of [writer, reader]) store.start();
  await expect.poll(() => writer.synced && reader.synced).toBe(true);
  const { watch } = watched.events;
  const apply = (policy) => policies.update(kinds.RemediationPolicy.keyOf(policy), () => policy);
  for (const namespace of earlier) await apply(policyIn(namespace));
  await expect.poll(() => earlier.every((namespace) => watched.isWhole(namespace))).toBe(true);
  const report = async (namespace, workload, state, options) => {
    const event = HealthEvent.create({ namespace, workload, state });
    const sequence = await storeEvents(writer.bus, [event], options);
    if (watch.loaded) await watch.reach(sequence);
  };
  const kept = () => [...watched.events.values()].map(({ workload, state }) => `${workload} ${state}`).sort();

  for (const workload of ['a', 'b', 'c']) await report('shop', workload, 'healthy');
  await report('shop', 'b', 'removed');
  await report('other', 'x', 'healthy');
  await report('shop', 'c', 'unready', { isProjected: false });
  expect([kept(), watched.isWhole('shop')]).toEqual([[], false]);
  expect(watch.loaded).toBe(earlier.length > 0);

  const seen = [];
  const { scope } = reader.bus.context;
  reader.table(kinds.RemediationPolicy).changes.on(scope, () => seen.push(watched.isWhole('shop')));
  watched.completions.on(scope, (namespace) => seen.push([watched.isWhole(namespace), kept()]));
  // That would end a leader's term.
  reader.changes.on(scope, () => reader.synced || seen.push('out of step'));
  await apply(policyIn('shop'));
  await expect.poll(() => seen).toEqual([false, [true, ['a healthy', 'c unready']]]);

  await report('shop', 'a', 'dead');
  await report('other', 'x', 'dead');
  expect(kept()).toEqual(['a dead', 'c unready']);
});

it('is not in step before it has the health of a namespace that has a policy at the start', async () => {
  const { url } = await startNats();
  const open = () => new Store(new Bus(testContext(), { url, identity: { namespace: '', name: 'test' } }));
  const [writer, reader] = [open(), open()];
  const policies = writer.table(kinds.RemediationPolicy);
  writer.start();
  await expect.poll(() => writer.synced).toBe(true);
  await policies.update(kinds.RemediationPolicy.keyOf(policyIn('shop')), () => policyIn('shop'));
  await storeEvents(writer.bus, [HealthEvent.create({ namespace: 'shop', workload: 'a', state: 'healthy' })]);

  const watched = new WatchedNamespaces(reader);
  const seen = [];
  const { scope } = reader.bus.context;
  reader.changes.on(scope, () => reader.synced && seen.push([watched.isWhole('shop'), watched.events.size]));
  reader.start();
  await expect.poll(() => seen).toEqual([[true, 1]]);
});
