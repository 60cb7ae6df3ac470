import { HealthEvent, kinds, RemediationPolicy } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Store } from '@muster/platform/store';
import { startNats, storeEvents, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { WatchedNamespaces } from './watched-namespaces.ts';

it("keeps a namespace's health from its first policy on, with all that came before", async () => {
  const { url } = await startNats();
  const open = () => new Store(new Bus(testContext(), { url, identity: { namespace: '', name: 'test' } }));
  const [writer, reader] = [open(), open()];
  const policies = writer.table(kinds.RemediationPolicy);
  const watched = new WatchedNamespaces(reader);
  for (const store of [writer, reader]) store.start();
  await expect.poll(() => writer.synced && reader.synced).toBe(true);
  const report = async (namespace, workload, state, options) => {
    const event = HealthEvent.create({ namespace, workload, state });
    await watched.events.watch.reach(await storeEvents(writer.bus, [event], options));
  };
  const kept = () => [...watched.events.values()].map(({ workload, state }) => `${workload} ${state}`).sort();

  for (const workload of ['a', 'b', 'c']) await report('shop', workload, 'healthy');
  await report('shop', 'b', 'removed');
  await report('other', 'x', 'healthy');
  await report('shop', 'c', 'unready', { isProjected: false });
  expect([kept(), watched.isWhole('shop')]).toEqual([[], false]);

  const seen = [];
  const { scope } = reader.bus.context;
  reader.table(kinds.RemediationPolicy).changes.on(scope, () => seen.push(watched.isWhole('shop')));
  watched.completions.on(scope, (namespace) => seen.push([watched.isWhole(namespace), kept()]));
  const policy = RemediationPolicy.create({ metadata: { namespace: 'shop', name: 'all' } });
  await policies.update(kinds.RemediationPolicy.keyOf(policy), () => policy);
  await expect.poll(() => seen).toEqual([false, [true, ['a healthy', 'c unready']]]);

  await report('shop', 'a', 'dead');
  await report('other', 'x', 'dead');
  expect(kept()).toEqual(['a dead', 'c unready']);
});
