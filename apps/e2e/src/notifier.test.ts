import { healthEvents, streams } from '@muster/contracts';
import { DAY, HOUR, MINUTE, SECOND } from '@muster/contracts/core';
import { consumersOf, readOne, RESTORING, trimHistories } from '@muster/platform/store';
import { startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { applyOver, stallWatch } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';
import { outputOf, policy } from './support/repairs.ts';
import { manifest } from './support/scenarios.ts';
import { flappersIn, hookIn, startNotifierFleet, upTo } from './support/webhooks.ts';

it('tells of joins and repairs, live or later, and flags what the history has lost', async () => {
  const { fleet, bus, notifier } = await startNotifierFleet({ also: ['membership'] });
  const flap = await flappersIn(fleet, bus, 'shop', ['busy', 'calm']);
  const live = await hookIn(fleet, bus, 'shop', 'live', { events: { types: ['membership', 'repair', 'service'] } });
  const later = await hookIn(fleet, bus, 'shop', 'later', { events: { types: ['membership', 'repair'] } });
  const stranger = await hookIn(fleet, bus, 'elsewhere', 'stranger', { events: {} });
  await later.server.stop();
  const workloads = workloadsIn(fleet, 'shop');
  await workloads.add('sick', {}, { app: 'sick' });
  const meshRef = { namespace: 'muster-system', name: 'default' };
  const steps = ['missing', 'stranger'].map((name) => ({ webhook: { name } }));
  await applyOver(bus, [manifest('MeshMember', 'default', { meshRef }), policy('sick', { steps })], 'shop');
  await expect.poll(() => fleet.health('busy', 'shop').mesh).toBe('muster-system/default');
  const types = (hook) => hook.events().map(({ type }) => type.replace('dev.muster.', ''));
  // There is no order between topics.
  await expect.poll(() => types(live)).toContain('membership.joined');
  await send(fleet, `PUT ${workloads.path}/sick/checks/alive`, { status: 'failing', role: 'liveness' });
  await expect.poll(() => types(live)).toEqual(expect.arrayContaining(['repair.ended', 'service.changed']));
  const seenLive = live.events().filter(({ type }) => !type.includes('service'));
  expect(types(live).filter((type) => !type.includes('service'))).toEqual([
    'membership.joined',
    ...['started', 'escalated', 'ended'].map((verb) => `repair.${verb}`),
  ]);

  // A request whose answer it has yet to read would be sent again.
  await expect.poll(async () => (await live.delivery()).delivered - live.events().length).toBe(0);
  await notifier.stop();
  const gappy = await hookIn(fleet, bus, 'shop', 'gappy');
  await Promise.all([flap(300, ['busy']), flap(3, ['calm']), later.server.start()]);
  await expect.poll(() => fleet.health('busy', 'shop').revision).toBe(302);
  await notifier.restart();
  await expect.poll(() => later.events().length).toBe(4);
  expect(later.events()).toEqual(expect.arrayContaining(seenLive));
  await expect.poll(() => gappy.revisionsOf('busy')).toEqual(['missed', ...upTo(256, 47)]);
  expect(gappy.revisionsOf('calm')).toEqual([3, 4, 5]);
  await expect.poll(gappy.delivery).toMatchObject({ gaps: 1 });
  expect(stranger.server.requests).toEqual([]);
  // An orderly stop repeats nothing.
  expect(live.bodies().filter(({ type }) => !type.includes('service'))).toHaveLength(4);
});

it('reads health only once a Webhook wants it, and sends that one the changes from then on', async () => {
  const { fleet, bus, notifier } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'shop', ['web']);
  const readers = async () =>
    (await consumersOf(bus, streams.health)).filter(
      (each) => each.push_bound && each.config.deliver_subject.includes('notifier'),
    );
  const hooks = await Promise.all(
    ['live', 'later'].map((name) => hookIn(fleet, bus, 'shop', name, { events: { types: ['incident'] } })),
  );
  for (const hook of hooks) await expect.poll(hook.delivery).toMatchObject({ state: 'ok' });
  await flap(2);
  const key = healthEvents.keyOf(fleet.health('web', 'shop'));
  await expect.poll(() => readOne(bus, healthEvents, key)).toMatchObject({ revision: 3 });
  expect(await readers()).toEqual([]);

  const [live, later] = hooks;
  await live.apply({ events: { types: ['incident', 'health'] } });
  await flap(2);
  await expect.poll(() => live.revisionsOf('web')).toEqual([4, 5]);
  expect(await readers()).toHaveLength(1);

  await notifier.stop();
  await later.apply({ events: {} });
  await flap(2);
  await notifier.restart();
  await expect.poll(() => later.revisionsOf('web')).toEqual([6, 7]);
  await expect.poll(() => live.revisionsOf('web')).toEqual([4, 5, 6, 7]);
  expect(hooks.flatMap((hook) => hook.events()).filter(({ type }) => type.endsWith('missed'))).toEqual([]);
});

it('loses nothing that an edited Webhook wants while it has yet to read health for it', async () => {
  const { fleet, bus } = await startNotifierFleet({ also: ['membership'] });
  await flappersIn(fleet, bus, 'shop', ['web']);
  const hook = await hookIn(fleet, bus, 'shop', 'hook', { events: { types: ['incident'] } });
  await expect.poll(hook.delivery).toMatchObject({ state: 'ok' });
  // Under this mark a watch cannot begin, and those that run go on.
  const { metadata } = (await bus.manager.streams.info(streams.health.name)).config;
  await bus.manager.streams.update(streams.health.name, { metadata: { ...metadata, [RESTORING]: 'true' } });
  await hook.apply({ events: { types: ['membership', 'health'] } });
  const meshRef = { namespace: 'muster-system', name: 'default' };
  await applyOver(bus, manifest('MeshMember', 'default', { meshRef }), 'shop');
  await expect.poll(() => fleet.health('web', 'shop').mesh).toBe('muster-system/default');
  await bus.manager.streams.update(streams.health.name, { metadata });
  const types = () => hook.events().map(({ type }) => type.replace('dev.muster.', ''));
  await expect.poll(() => new Set(types())).toEqual(new Set(['health.changed', 'membership.joined']));
});

it('keeps events while all are refused, sets aside one that alone is, and honours Retry-After and 410', async () => {
  const { fleet, bus, clock, notifier } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'refusal', ['web']);
  const hook = await hookIn(fleet, bus, 'refusal', 'hook');
  const accepted = [];
  let answerTo: (revision) => unknown = () => 413;
  hook.server.answerAll((body) => {
    const { revision } = JSON.parse(body).data;
    if (answerTo(revision) === 200) accepted.push(revision);
    return answerTo(revision);
  });
  const inTime = (read) => expect.poll(() => clock.advance(2 * SECOND).then(read), { interval: 20 });
  const run = (line) => outputOf(fleet, `webhook ${line} -n refusal`);
  await flap(3);
  await inTime(() => hook.server.requests.length).toBeGreaterThan(8);
  await expect.poll(hook.delivery).toMatchObject({ state: 'refused', skipped: 0 });
  await notifier.stop();
  answerTo = (revision) => (revision === 5 ? 422 : 200);
  await notifier.restart();
  await flap(3);
  await inTime(hook.delivery).toMatchObject({ state: 'ok', delivered: 5, setAside: 1 });
  expect(accepted).toEqual([2, 3, 4, 6, 7]);
  expect(await run('refused hook')).toMatch(/-changed +dev.muster.health.changed +workloads\/web .* HTTP 422/);

  answerTo = () => 200;
  expect(await run('resend hook')).toContain('1 event will be sent again');
  await expect.poll(hook.delivery).toMatchObject({ delivered: 6, setAside: 0 });
  expect(new Set(hook.server.requests.map(({ body }) => body)).size).toBe(6);

  answerTo = () => ({ status: 429, headers: { 'retry-after': '600' } });
  await flap(1);
  await expect.poll(hook.delivery).toMatchObject({ state: 'retrying' });
  const { retryAt } = await hook.delivery();
  expect(Date.parse(retryAt) - clock.now()).toBeGreaterThan(9 * MINUTE);
  answerTo = () => 410;
  await clock.advance(5 * MINUTE);
  await notifier.restart();
  await clock.advance(5 * MINUTE);
  await inTime(hook.delivery).toMatchObject({ state: 'disabled' });
  expect((await hook.delivery()).since >= retryAt).toBe(true);

  answerTo = () => 200;
  await notifier.restart();
  expect(await run('enable hook')).toBe('webhook/hook enabled\n');
  await expect.poll(() => accepted.slice(5)).toEqual([5, 8]);
});

it('flags what a trim has dropped, and an absence of over a day, but not a quiet day', async () => {
  const { fleet, bus, clock, notifier } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'away', ['web']);
  const hook = await hookIn(fleet, bus, 'away', 'hook');
  await expect.poll(hook.delivery).toMatchObject({ state: 'ok' });
  await clock.advance(DAY + HOUR);
  await notifier.stop();
  await flap(4);
  await trimHistories(bus, 2);
  await notifier.restart();
  await expect.poll(() => hook.revisionsOf('web')).toEqual(['missed', 4, 5]);
  expect(hook.events()).toHaveLength(3);

  await notifier.stop();
  await workloadsIn(fleet, 'away').remove('web');
  await expect.poll(() => fleet.health('web', 'away').state).toBe('removed');
  await bus.manager.streams.purge(streams.health.name, { filter: 'muster.v1.health.away.>' });
  await clock.advance(DAY + HOUR);
  await notifier.restart();
  await expect
    .poll(() => hook.events().slice(3))
    .toMatchObject([{ data: { reason: expect.stringContaining('a day') } }]);
});

it('sends Slack one message for a flapping workload, across a restart, and hides its URL', async () => {
  const { fleet, bus, notifier, clock } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'chat', ['web']);
  const hook = await hookIn(fleet, bus, 'chat', 'hook', { format: 'slack', holdDown: '5m' });
  const { body: shown } = await send(fleet, `GET ${hook.path}`);
  expect(shown.spec.url).toBe(`${hook.server.url}/(hidden)`);
  expect((await send(fleet, `PUT ${hook.path}`, shown)).headers['muster-outcome']).toBe('unchanged');
  expect((await send(fleet, `PUT ${hook.path}-2`, { spec: shown.spec })).body.detail).toMatch(/write the real value/);

  await flap(9, ['web'], '<!channel>');
  await expect.poll(() => fleet.health('web', 'chat').revision).toBe(10);
  await notifier.restart();
  await clock.advance(5 * MINUTE);
  await expect.poll(hook.delivery).toMatchObject({ delivered: 1 });
  expect(hook.bodies().map(({ text }) => text)).toEqual([
    'After 9 changes: chat/web is unready (was healthy): deploy: &lt;!channel&gt;',
  ]);
});

it('sends a new Webhook nothing from before it, though its own view is behind', async () => {
  const { fleet, bus } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'behind', ['web']);
  const earlier = await hookIn(fleet, bus, 'behind', 'earlier');
  await expect.poll(earlier.delivery).toMatchObject({ state: 'ok' });
  await stallWatch(bus, 'notifier', streams.health);
  await flap(2);
  // Within one millisecond, an event does not count as before the Webhook.
  const flappedAt = Date.now();
  await expect.poll(Date.now).toBeGreaterThan(flappedAt);
  const hook = await hookIn(fleet, bus, 'behind', 'hook');
  await expect.poll(hook.delivery).toMatchObject({ state: 'ok' });
  await flap(1);
  await expect.poll(() => hook.revisionsOf('web')).toContain(4);
  expect(hook.revisionsOf('web')).toEqual([4]);
});

it('flags a stream that was replaced, and goes on', async () => {
  const { fleet, bus } = await startNotifierFleet();
  const flap = await flappersIn(fleet, bus, 'reset', ['web']);
  const hook = await hookIn(fleet, bus, 'reset', 'hook');
  await expect.poll(hook.delivery).toMatchObject({ state: 'ok' });
  await bus.manager.streams.delete(streams.health.name);
  await expect
    .poll(hook.events)
    .toContainEqual(expect.objectContaining({ type: 'dev.muster.events.missed', source: '/muster' }));
  await expect
    .poll(() => flap(1, ['web'], 'afterwards').then(() => JSON.stringify(hook.events())), { interval: 200 })
    .toContain('afterwards');
});

it('delivers in a fleet with credentials', async () => {
  const secured = await startFleet({ secured: true });
  const own = await secured.startService('notifier');
  const server = await startHttpServer();
  await own.stop();
  await secured.apply(manifest('Webhook', 'hook', { url: server.url, secret: 'key', events: { types: ['health'] } }));
  await secured.apply(manifest('Workload', 'web-1', { service: 'web', address: '192.0.2.1' }));
  await own.restart();
  await expect.poll(() => outputOf(secured, 'get webhooks')).toMatch(/hook .* health +ok +[1-9]/);
  expect(JSON.parse(server.requests[0].body).subject).toBe('workloads/web-1');
  expect(own.lines.join('\n')).not.toMatch(/violation/i);
});
