import { HealthEvent, healthEvents } from '@muster/contracts';
import { HOUR } from '@muster/contracts/core';
import { routeTraffic } from '@muster/domain/traffic';
import { Bus } from '@muster/platform/nats';
import { readSettings } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { fakeClock, metricIn, startNats, storeEvents, testContext } from '@muster/testing';
import { expect, it, vi } from 'vitest';
import { domainSettings } from './settings.ts';
import { openTraffic } from './view.ts';

const mesh = 'muster-system/default';
const unready = { state: 'unready', routable: false };

async function open() {
  const clock = fakeClock({ isTicking: true });
  const nats = await startNats();
  const store = new Store(Bus.forService(testContext('writer'), { natsUrl: nats.url }));
  const table = store.table(healthEvents);
  store.start();
  const context = testContext('test', clock);
  const view = openTraffic(context, { natsUrl: nats.url, mesh, holdInstances: HOUR });
  view.store.start();
  const changes = [];
  view.changes.on(context.scope, ({ service, workload, current }) => changes.push([service, workload, !!current]));
  await expect.poll(() => view.hasSynced && store.synced).toBe(true);
  return {
    ...{ nats, view, context, clock, changes },
    chosen: () => routeTraffic([...view.instances()], { mesh }).chosen.map(({ workload }) => workload),
    metric: async (name) => metricIn(await context.endpoints.registry.render(), `muster_traffic_${name}`),
    put(workload, fields = {}) {
      const usual = { namespace: 'default', service: 'web', mesh, state: 'healthy', routable: true, weight: 1 };
      const event = HealthEvent.create({ ...usual, workload, ...fields });
      return storeEvents(store.bus, [event]);
    },
    async wipe() {
      const { epoch } = table.watch;
      await nats.restart({ wipe: true });
      await expect.poll(() => store.synced && table.watch.epoch !== epoch).toBe(true);
    },
  };
}

it('leaves the making of the stream to a service that has the right', async () => {
  const { url: natsUrl } = await startNats();
  const context = testContext();
  const warn = vi.spyOn(context.log, 'warn');
  const view = openTraffic(context, { natsUrl, mesh, holdInstances: 0 });
  view.store.start();
  await expect.poll(() => warn.mock.calls[0]?.[0].reason).toContain('there is no stream MUSTER_JOURNAL yet');
  expect(view.hasSynced).toBe(false);
  const store = new Store(Bus.forService(testContext('writer'), { natsUrl }));
  store.table(healthEvents);
  store.start();
  await expect.poll(() => view.hasSynced).toBe(true);
  expect(warn).toHaveBeenCalledOnce();
});

it("follows the instances of one mesh's services", async () => {
  const { view, put, chosen, changes } = await open();
  await put('stranger', { mesh: 'other/mesh' });
  await put('machine', { service: '' });
  await put('a');
  await put('b');
  await expect.poll(() => chosen()).toEqual(['a', 'b']);

  await put('a', { mesh: '' });
  await put('b', { state: 'removed' });
  await expect.poll(() => [...view.instances()]).toEqual([]);
  expect(changes).toEqual([true, false].flatMap((is) => ['a', 'b'].map((name) => ['default/web', name, is])));
});

it('stays ready and whole while the bus is down, and says how old it is', async () => {
  const { nats, context, put, chosen, metric } = await open();
  await put('a');
  await expect.poll(() => chosen()).toEqual(['a']);
  expect(await metric('age_seconds')).toBe(0);
  await nats.stop();
  await expect.poll(() => metric('age_seconds')).toBeGreaterThan(0);
  expect(chosen()).toEqual(['a']);
  expect(await context.endpoints.readiness.passes()).toBe(true);
  await nats.restart();
  await expect.poll(() => metric('age_seconds')).toBe(0);
});

it('holds each instance after the store is lost, until there is news of it', async () => {
  const { put, chosen, metric, wipe } = await open();
  for (const name of ['absent', 'unreported', 'unplaced', 'failed', 'removed']) await put(name);
  await expect.poll(() => chosen()).toHaveLength(5);
  await wipe();
  await expect.poll(() => metric('held_instances')).toBe(5);
  await put('unreported', { state: 'unknown', routable: false });
  await put('unplaced', { mesh: '' });
  await put('failed', unready);
  await put('removed', { state: 'removed' });
  await put('new');
  await expect.poll(() => chosen()).toEqual(['absent', 'unreported', 'unplaced', 'new']);
});

it('lets go when the hold ends', async () => {
  const { put, chosen, metric, wipe, clock } = await open();
  await put('a');
  await expect.poll(() => chosen()).toEqual(['a']);
  await wipe();
  await expect.poll(() => metric('held_instances')).toBe(1);
  await clock.advance(HOUR);
  expect(chosen()).toEqual([]);
});

it('reads a domain in any case, and refuses what is none', () => {
  expect(readSettings(domainSettings, { domain: '.Consul.' })).toEqual({ domain: 'consul' });
  expect(() => readSettings(domainSettings, { domain: 'a b' })).toThrow('--domain: "a b" is not a domain');
});
