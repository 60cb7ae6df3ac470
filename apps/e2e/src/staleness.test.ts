import { fakeClock, send } from '@muster/testing';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { manifest } from './support/scenarios.ts';

it('says that health and repairs are stale, and since when, for as long as their services are down', async () => {
  const fleet = await startFleet({ clock: fakeClock({ isTicking: true }), secured: true });
  const [client, clock] = [fleet.client(), fleet.clock];
  const asAdmin = { authorization: `Bearer ${fleet.env.MUSTER_TOKEN}` };
  const staleServices = async () => (await client.stale()).map(({ service }) => service).sort();
  await fleet.apply(manifest('Workload', 'web-1', { service: 'web', address: '127.0.0.1' }));
  await expect.poll(() => fleet.health('web-1')?.state).toBe('healthy');

  const services = ['health-aggregation', 'remediation'];
  const before = Date.now();
  await Promise.all(services.map((name) => fleet.service(name).stop()));
  const after = Date.now();
  const listed = async () => (await send(fleet, 'GET /v1/health', undefined, asAdmin)).body;
  await clock.runUntil(expect.poll(listed).toHaveProperty('stale'));
  await clock.runUntil(expect.poll(staleServices).toEqual(services));
  const stale = await client.stale();
  const { since } = stale.find(({ service }) => service === 'health-aggregation');
  expect(Date.parse(since)).toSatisfy((time) => time >= before && time <= after);

  const watch = fleet.spawnMuster(['get', 'workloads', '--watch']);
  const lines = ['get workloads -o json', 'describe workload web-1', 'explain web-1 -o json'];
  const [got, described, explained] = await Promise.all(lines.map((line) => fleet.muster(line.split(' '))));
  for (const { code, stderr } of [got, described, explained]) {
    expect(code).toBe(0);
    expect(stderr.match(/health is stale since \S+/g)).toEqual([`health is stale since ${since}`]);
    expect(stderr).toContain('warning: remediation has stopped, so repairs are stale since');
  }
  expect(JSON.parse(got.stdout)).toMatchObject({ stale, items: [{ status: { state: 'healthy' } }] });
  expect(described.stdout).toMatch(/state: +healthy\n +stale/);
  expect(JSON.parse(explained.stdout)).toMatchObject({ stale });
  const workload = await client.get({ plural: 'workloads', namespaced: true }, { namespace: 'default', name: 'web-1' });
  expect(workload.status.stale).toEqual(stale);
  await fleet.apply(workload);

  await watch.waitForLine('health is stale since');
  await Promise.all(services.map((name) => fleet.service(name).restart()));
  await clock.runUntil(expect.poll(staleServices).toEqual([]));
  expect(await client.explain(workload.metadata)).not.toHaveProperty('stale');
});
