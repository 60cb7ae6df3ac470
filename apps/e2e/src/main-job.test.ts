import { fakeClock, startHttpServer } from '@muster/testing';
import { expect, it, vi } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { conditionOf, manifest, outlastALease, quick, read, stateOf } from './support/scenarios.ts';

const services = ['registration', 'health-aggregation', 'gateway'];
const WEB = 'web-192.0.2.10';
const webGroup = (port) =>
  manifest('WorkloadGroup', 'web', {
    template: { service: 'web', ports: { http: port }, labels: { app: 'web' } },
    checks: [
      quick('ready', { httpGet: { path: '/ready', port: 'http', host: '127.0.0.1' } }),
      quick('alive', { role: 'liveness', httpGet: { path: '/alive', port: 'http', host: '127.0.0.1' } }),
      quick('leader', { setsTag: 'primary', httpGet: { path: '/primary', port: 'http', host: '127.0.0.1' } }),
    ],
  });
const webAgent = (...more) => ({ name: 'vm-1', workloads: [{ group: 'web', address: '192.0.2.10' }, ...more] });

it('tells subscribers when a workload is unready, dead and healthy again', async () => {
  const processes = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway', 'agent'];
  const [fleet, web] = await Promise.all([startFleet({ processes }), startHttpServer()]);
  await fleet.apply(webGroup(web.port));
  const watch = fleet.spawnMuster(['watch', '-o', 'json']);
  await fleet.startAgent(webAgent());
  await expect.poll(() => fleet.health(WEB)).toMatchObject({ state: 'healthy', routable: true, tags: ['primary'] });

  web.answer('/primary', 404);
  await expect.poll(() => fleet.health(WEB)).toMatchObject({ state: 'healthy', tags: [] });
  web.answer('/ready', 503);
  await stateOf(fleet, WEB).toBe('unready');
  expect(fleet.health(WEB)).toMatchObject({
    ...{
      namespace: 'default',
      service: 'web',
      previousState: 'healthy',
      routable: false,
      reason: `ready: HTTP 503 (127.0.0.1:${web.port})`,
    },
    ...{ agent: 'vm-1', address: '192.0.2.10', ports: { http: web.port }, labels: { app: 'web' }, weight: 1 },
  });
  await expect
    .poll(() => fleet.totals.at(-1))
    .toMatchObject({ total: 1, routable: 0, states: { unready: 1, healthy: 0 } });
  web.answer('/alive', 500);
  await stateOf(fleet, WEB).toBe('dead');
  web.answerAll(200);
  await expect.poll(() => fleet.health(WEB)).toMatchObject({ state: 'healthy', tags: ['primary'] });

  const events = fleet.eventsOf(WEB);
  expect(events.map(({ revision }) => revision)).toEqual(events.map((_, i) => i + 1));
  await expect.poll(() => JSON.parse(watch.stdout.at(-1) ?? '{}')).toEqual(events.at(-1));
  const history = await fleet.muster(['history', WEB]);
  expect(history.stdout).toMatch(/unready.*ready: HTTP 503[^]*dead.*alive: HTTP 500/);
});

it("deletes a killed agent's automatic workload, and keeps its declared one as unknown", async () => {
  const clock = fakeClock({ isTicking: true });
  const [fleet, web] = await Promise.all([startFleet({ services, clock, processes: ['agent'] }), startHttpServer()]);
  const checks = [quick('up', { tcpSocket: { port: web.port } })];
  await fleet.apply([
    webGroup(web.port),
    manifest('Workload', 'db-1', { service: 'db', address: '127.0.0.1', checks }),
  ]);
  await stateOf(fleet, 'db-1').toBe('unknown');
  const agent = await fleet.startAgent(webAgent({ workload: 'db-1' }));
  for (const name of [WEB, 'db-1']) await stateOf(fleet, name).toBe('healthy');
  await fleet
    .client()
    .setCheck({ namespace: 'default', name: 'db-1' }, 'backup', { status: 'passing', role: 'advisory' });

  await agent.kill();
  await clock.runUntil(stateOf(fleet, WEB).toBe('removed'));
  expect(fleet.eventsOf(WEB).at(-2)).toMatchObject({ state: 'unknown', lastReportedState: 'healthy' });
  await expect.poll(() => fleet.health('db-1')).toMatchObject({ state: 'unknown', routable: false, agent: '' });
  const statuses = ['Ready', 'check/up', 'check/backup'].map((type) => conditionOf(fleet.health('db-1'), type).status);
  expect(statuses).toEqual(['Unknown', 'Unknown', 'True']);
  await expect.poll(() => read(fleet, 'workloads', WEB)).toBeUndefined();
  await expect.poll(() => read(fleet, 'agents', 'vm-1')).toBeUndefined();
  expect((await read(fleet, 'workloads', 'db-1')).spec.checks).toHaveLength(1);

  await agent.restart();
  for (const name of [WEB, 'db-1']) await stateOf(fleet, name).toBe('healthy');
});

it('gives no event for an agent that restarts inside its lease', async () => {
  const [fleet, web] = await Promise.all([
    startFleet({ services, clock: fakeClock({ isTicking: true }) }),
    startHttpServer(),
  ]);
  web.answer('/ready', 503);
  await fleet.apply(webGroup(web.port));
  const agent = await fleet.startAgent(webAgent(), { ready: true });
  await expect.poll(() => fleet.health(WEB)?.conditions.some(({ status }) => status === 'Unknown')).toBe(false);
  const before = fleet.health(WEB);
  const { session } = (await vi.waitUntil(() => read(fleet, 'agents', 'vm-1'), { timeout: 60_000 })).status;

  await agent.restart();
  await expect
    .poll(async () => (await read(fleet, 'agents', 'vm-1')).status.session.number)
    .toBeGreaterThan(session.number);
  await outlastALease(fleet);
  expect(fleet.health(WEB)).toEqual(before);
});

it('keeps a dead host in maintenance until that ends', async () => {
  const clock = fakeClock({ isTicking: true });
  const [fleet, web] = await Promise.all([startFleet({ services, clock }), startHttpServer()]);
  const checks = [quick('up', { tcpSocket: { port: web.port } })];
  await fleet.apply(
    manifest('Workload', 'db-1', { service: 'db', address: '127.0.0.1', checks }, { labels: { app: 'db' } }),
  );
  const maintenance = (until) =>
    manifest('Maintenance', 'disk', { selector: { matchLabels: { app: 'db' } }, reason: 'new disk', until });
  await fleet.apply(maintenance('2999-01-01T00:00:00Z'));
  await expect
    .poll(() => fleet.health('db-1'))
    .toMatchObject({ state: 'maintenance', reason: 'maintenance disk: new disk' });

  await fleet.startAgent({ name: 'vm-1', workloads: [{ workload: 'db-1' }] });
  await fleet.apply(manifest('Workload', 'db-2', { service: 'db', address: '192.0.2.12' }, { labels: { app: 'db' } }));
  await expect
    .poll(() => fleet.health('db-1'))
    .toMatchObject({ state: 'maintenance', lastReportedState: 'healthy', routable: false });
  await expect.poll(async () => (await read(fleet, 'maintenances', 'disk')).status.workloads).toBe(2);
  expect(fleet.eventsOf('db-2').map(({ state }) => state)).toEqual(['maintenance']);

  const until = new Date(clock.now() + 5000).toISOString();
  await fleet.apply(maintenance(until));
  for (const name of ['db-1', 'db-2']) await clock.runUntil(stateOf(fleet, name).toBe('healthy'));
  expect(fleet.health('db-1').time >= until).toBe(true);
  await expect
    .poll(async () => (await read(fleet, 'maintenances', 'disk')).status.conditions)
    .toMatchObject([{ status: 'False', reason: 'Ended' }]);
});
