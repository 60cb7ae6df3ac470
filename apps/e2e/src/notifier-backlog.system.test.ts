import { createHmac } from 'node:crypto';
import { kinds, leaseSubject, progressSubject, streams, webhookProgress } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import { deleteResource, readOne } from '@muster/platform/store';
import { metricIn, startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { applyOver } from './support/bus.ts';
import { listenTo } from './support/http.ts';
import { outputOf } from './support/repairs.ts';
import { manifest } from './support/scenarios.ts';
import { flappersIn, hookIn, KEY, startNotifierFleet, upTo } from './support/webhooks.ts';

const twenty = upTo(20).map((number) => `web-${number}`);

async function expectAll(hook, names, changes) {
  await expect.poll(() => hook.events().length).toBe(names.length * changes);
  for (const name of names) expect(hook.revisionsOf(name)).toEqual(upTo(changes, 2));
}

it('gives a receiver that was down during 1,000 changes every one, in order, and keeps no other waiting', async () => {
  const { fleet, bus, clock } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'outage', twenty);
  const [down, hung, well] = await Promise.all(
    ['down', 'hung', 'well'].map((name) => hookIn(fleet, bus, 'outage', name)),
  );
  const watch = await listenTo(fleet, '/v1/namespaces/outage/webhooks?watch=true');
  await down.server.stop();
  hung.server.answerAll('hang');
  await flap(50);

  await expectAll(well, twenty, 50);
  await expect.poll(down.delivery).toMatchObject({ state: 'retrying' });
  expect(await outputOf(fleet, 'get webhooks -n outage')).toMatch(
    /down .* retrying +0 .* ago: cannot reach .*ECONNREFUSED/,
  );
  await down.server.start();
  await clock.advance(MINUTE);
  await expectAll(down, twenty, 50);
  expect(down.server.requests).toHaveLength(1000);
  await expect.poll(down.delivery).toMatchObject({ state: 'ok', delivered: 1000, skipped: 0, gaps: 0 });
  expect(watch.events.map(({ data }) => data.status?.delivery.state)).toContain('retrying');

  const [{ headers, body }] = down.server.requests;
  const signed = createHmac('sha256', KEY).update(`${JSON.parse(body).id}.${headers['webhook-timestamp']}.${body}`);
  expect(headers).toMatchObject({
    'content-type': 'application/cloudevents+json',
    'webhook-signature': `v1,${signed.digest('base64')}`,
  });
  expect(JSON.parse(body)).toMatchObject({
    specversion: '1.0',
    source: '/muster/namespaces/outage',
    type: 'dev.muster.health.changed',
    data: { state: 'unready', previousState: 'healthy' },
  });
  await deleteResource(bus, kinds.Webhook, { namespace: 'outage', name: 'hung' });
  await expect.poll(() => readOne(bus, webhookProgress, progressSubject('outage', 'hung'))).toBeUndefined();
});

it('misses nothing of 1,000 changes when it is killed before and during their delivery', async () => {
  const { fleet, bus, notifier } = await startNotifierFleet({ isProcess: true });
  async function kill() {
    await notifier.kill();
    // As if its lease had run out.
    await bus.manager.streams.purge(streams.leases.name, { filter: leaseSubject('notifier') });
  }
  const flap = await flappersIn(fleet, bus, 'crash', twenty);
  const hook = await hookIn(fleet, bus, 'crash', 'hook');
  await hook.server.stop();
  await flap(25);
  await expect.poll(hook.delivery).toMatchObject({ state: 'retrying' });
  await kill();
  const late = await hookIn(fleet, bus, 'crash', 'late');
  await flap(25);
  expect(await late.delivery()).toMatchObject({ state: 'pending' });

  await hook.server.start();
  await notifier.restart({ ready: false });
  await expect.poll(() => hook.server.requests.length, { interval: 1 }).toBeGreaterThan(300);
  await kill();
  await notifier.restart();
  await expectAll(hook, twenty, 50);
  await expect.poll(() => late.events().length).toBe(500);
  expect(late.revisionsOf('web-1')).toEqual(upTo(25, 27));
  // A repeat is the same to the byte.
  expect(new Set(hook.server.requests.map(({ body }) => body)).size).toBe(1000);
});

it('reads the backlog once for all Webhooks that catch up after a restart', async () => {
  const count = 40;
  const { fleet, bus, notifier } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'many', ['web-1']);
  const server = await startHttpServer();
  await notifier.stop();
  const hookTo = (i) =>
    manifest('Webhook', `hook-${i}`, { url: server.url, events: { types: ['health'], states: i % 2 ? ['dead'] : [] } });
  await applyOver(bus, upTo(count).map(hookTo), 'many');
  await flappersIn(fleet, bus, 'busy', ['other']).then((flapOther) => flapOther(20));
  await flap(2, ['web-1']);
  await notifier.restart();
  await expect.poll(() => server.requests.length).toBe(count);
  const metrics = await (await fetch(`${notifier.url}/metrics`)).text();
  expect(metricIn(metrics, 'muster_webhook_replayed_records_total')).toBeLessThan(100);
  expect(notifier.logs().filter(({ level }) => level !== 'info' && level !== 'debug')).toEqual([]);
});

it("gets past one workload's long run of refused events", async () => {
  const { fleet, bus, clock } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'run', ['large', 'small']);
  const hook = await hookIn(fleet, bus, 'run', 'hook');
  hook.server.answerAll((body) => (body.includes('workloads/large') ? 413 : 200));
  const inTime = (read) => expect.poll(() => clock.advance(MINUTE / 2).then(read), { interval: 20 });
  await flap(128, ['large']);
  await inTime(() => hook.events().length).toBeGreaterThanOrEqual(128);
  await flap(1, ['small']);
  await inTime(() => hook.revisionsOf('small')).toEqual([2]);
  await inTime(hook.delivery).toMatchObject({ state: 'ok', setAside: 128 });
});
