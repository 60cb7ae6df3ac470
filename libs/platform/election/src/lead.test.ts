import { kinds } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Store } from '@muster/platform/store';
import { startNats, startProxy, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { lead } from './lead.ts';

function replica(name, { url }, log) {
  const context = testContext('registration');
  const store = new Store(Bus.forService(context, { natsUrl: url }));
  store.table(kinds.Workload);
  lead(store, (term) => {
    log.push(`${name} leads`);
    term.scope.defer(() => log.push(`${name} stops`));
  });
  return { ...context, ready: () => expect.poll(() => context.endpoints.readiness.passes()).toBe(true) };
}

it('has one leader and a ready standby, which takes over after a clean stop', async () => {
  const nats = await startNats();
  const log = [];
  const first = replica('a', nats, log);
  await first.ready();
  await replica('b', nats, log).ready();
  expect(log).toEqual(['a leads']);
  await first.scope.end();
  await expect.poll(() => log).toEqual(['a leads', 'a stops', 'b leads']);
});

it('replaces a leader that is cut off, which stands by once it is back', async () => {
  const nats = await startNats();
  const proxy = await startProxy(nats);
  const log = [];
  const first = replica('a', proxy, log);
  await first.ready();
  await replica('b', nats, log).ready();
  proxy.cut();
  await expect.poll(() => log.toSorted()).toEqual(['a leads', 'a stops', 'b leads']);
  proxy.heal();
  await first.ready();
  expect(log).toHaveLength(3);
});

it('begins a new term after the server has lost everything', async () => {
  const nats = await startNats();
  const log = [];
  await replica('a', nats, log).ready();
  await nats.restart({ wipe: true });
  await expect.poll(() => log).toEqual(['a leads', 'a stops', 'a leads']);
});

it('is not ready as the leader until the server has its subscriptions', async () => {
  const proxy = await startProxy(await startNats());
  const context = testContext('registration');
  const store = new Store(Bus.forService(context, { natsUrl: proxy.url }));
  store.table(kinds.Workload);
  await new Promise((resolve) => lead(store, () => resolve(proxy.cut())));
  expect(await context.endpoints.readiness.passes()).toBe(false);
  proxy.heal();
  await expect.poll(() => context.endpoints.readiness.passes()).toBe(true);
});
