import { apiCalls, ServiceHealth, serviceSubject, serviceTotals } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { readOne } from '@muster/platform/store';
import { metricIn, startHttpServer, startProxy } from '@muster/testing';
import { expect, it } from 'vitest';
import { connectTo } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import {
  conditionOf,
  manifest,
  outlastALease,
  quick,
  scriptedAgent,
  stateOf,
  steadyAgents,
  ttlClaim,
} from './support/scenarios.ts';

const statusOf = async ({ url }, path) => (await fetch(url + path)).status;
const metricOf = async ({ url }, name) => metricIn(await (await fetch(`${url}/metrics`)).text(), name);

async function startWithAgent(fleet, options) {
  const web = await startHttpServer();
  const checks = [quick('ready', { httpGet: { port: web.port } })];
  const workloads = [{ name: 'web-1', service: 'web', address: '127.0.0.1', checks }];
  const agent = await fleet.startAgent({ name: 'vm-1', workloads }, options);
  await stateOf(fleet, 'web-1').toBe('healthy');
  return { web, agent, healthy: fleet.health('web-1') };
}

/** A pause in the fault itself, longer than the fleet's lease. */
const forLongerThanALease = () => new Promise((resolve) => setTimeout(resolve, 3500));

it('is live and not ready without the bus, and counts no outage against an agent', async () => {
  const fleet = await startFleet();
  const { healthy } = await startWithAgent(fleet);
  const services = ['registration', 'health-aggregation', 'gateway'].map(fleet.service);

  await fleet.service('health-aggregation').freeze();
  await forLongerThanALease();
  fleet.service('health-aggregation').thaw();
  await fleet.service('health-aggregation').ready();

  await fleet.nats.freeze();
  await forLongerThanALease();
  fleet.nats.thaw();
  await fleet.service('health-aggregation').ready();

  await fleet.nats.kill();
  await fleet.service('registration').restart({ ready: false });
  for (const service of services) {
    await expect.poll(() => statusOf(service, '/healthz/ready')).toBe(500);
    expect(await statusOf(service, '/healthz')).toBe(200);
    // People point their monitoring at these paths, so the names must stay.
    const paths = ['shutdown', 'bus', 'synced'].map((check) => `/healthz/ready/${check}`);
    await expect.poll(() => Promise.all(paths.map((path) => statusOf(service, path)))).toEqual([200, 500, 500]);
  }
  await forLongerThanALease();
  await fleet.nats.restart();
  for (const service of services) await service.ready();
  await outlastALease(fleet);
  expect(fleet.health('web-1')).toEqual(healthy);
});

it('stores a change that came while no service could, under a standby', async () => {
  const fleet = await startFleet();
  const { web, healthy } = await startWithAgent(fleet);
  await fleet.startService('health-aggregation');
  await fleet.service('health-aggregation').kill();
  web.answerAll(503);
  await expect.poll(() => fleet.health('web-1')).toMatchObject({ state: 'unready', revision: healthy.revision + 1 });
});

it('takes back an agent that was cut off, with the verdict that it reached meanwhile', async () => {
  const fleet = await startFleet({ env: { MUSTER_CLEANUP_AFTER: '1h' } });
  const link = await startProxy(fleet.nats);
  const { web, healthy } = await startWithAgent(fleet, { env: { MUSTER_NATS_URL: link.url } });
  link.cut();
  await stateOf(fleet, 'web-1').toBe('unknown');
  web.answerAll(503);
  await fleet.service('health-aggregation').restart();
  link.heal();
  await expect.poll(() => fleet.health('web-1')).toMatchObject({ state: 'unready', uid: healthy.uid });
});

it('cleans up nothing after a mass silence, across a restart, until told to resume', async () => {
  const fleet = await startFleet();
  const names = ['a', 'b', 'c'];
  const agents = await Promise.all(names.map((name) => scriptedAgent(fleet, name, [ttlClaim(name)])));
  await Promise.all(agents.map(async (agent) => agent.report(await agent.hello(), 1, 'passing')));
  const reasons = () => names.map((name) => conditionOf(fleet.health(name), 'Connected')?.reason);
  await expect.poll(reasons).toEqual(['MassSilence', 'MassSilence', 'MassSilence']);

  await fleet.service('health-aggregation').restart();
  const welcome = await agents[0].hello();
  agents[0].beat(welcome);
  await agents[0].report(welcome, 1, 'passing');
  // Two more that stay make the canary's loss an ordinary one.
  await steadyAgents(fleet, 2);
  await outlastALease(fleet);
  expect(names.map((name) => fleet.health(name).state)).toEqual(['healthy', 'unknown', 'unknown']);
  expect(await metricOf(fleet.service('health-aggregation'), 'muster_agents_held')).toBe(2);

  expect(await call(await connectTo(fleet.nats), apiCalls.resumeSilent, {})).toEqual({ agents: 2 });
  for (const name of ['b', 'c']) await stateOf(fleet, name).toBe('removed');
});

it('has agents rebuild a lost store, and takes no lost record for a deleted one', async () => {
  const fleet = await startFleet();
  const { healthy } = await startWithAgent(fleet);
  await fleet.nats.restart({ wipe: true });
  await expect
    .poll(() => fleet.health('web-1'))
    .toMatchObject({ state: 'healthy', uid: expect.not.stringMatching(healthy.uid) });
  expect(fleet.eventsOf('web-1').map(({ state }) => state)).not.toContain('removed');

  await fleet.service('registration').ready();
  await fleet.apply(manifest('Workload', 'db-1', { service: 'db', address: '192.0.2.1' }));
  await stateOf(fleet, 'db-1').toBe('healthy');
  await (await connectTo(fleet.nats)).manager.streams.delete('MUSTER_RESOURCES');
  await expect.poll(() => fleet.health('db-1')).toMatchObject({ state: 'unknown', lastReportedState: 'healthy' });
  expect(fleet.health('web-1').state).toBe('healthy');
});

it("corrects totals that an earlier leader's late write has put back", async () => {
  const fleet = await startFleet();
  await startWithAgent(fleet);
  const [bus, key] = [await connectTo(fleet.nats), serviceSubject('default', 'web')];
  const totals = () => readOne(bus, serviceTotals, key);
  await expect.poll(totals).toMatchObject({ routable: 1 });
  await bus.connection.request(key, ServiceHealth.encode({ ...(await totals()), routable: 7 }), { timeout: 30_000 });
  await expect.poll(totals).toMatchObject({ routable: 1 });
});

it('counts and drops messages that do not decode', async () => {
  const fleet = await startFleet();
  const { web, healthy } = await startWithAgent(fleet);
  const { connection } = await connectTo(fleet.nats);
  const subjects = [
    'agent.default.vm-1.report',
    'agent.default.vm-1.heartbeat',
    'health.default.web.web-1',
    'resource.workloads.default.web-1',
  ];
  for (const subject of subjects) connection.publish(`muster.v1.${subject}`, Uint8Array.of(255, 255, 255));
  await expect.poll(() => metricOf(fleet.service('health-aggregation'), 'muster_bus_dropped_messages_total')).toBe(4);
  web.answerAll(503);
  await expect
    .poll(() => fleet.health('web-1'))
    .toMatchObject({ state: 'unready', uid: healthy.uid, revision: healthy.revision + 1 });
});
