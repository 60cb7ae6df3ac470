import { apiCalls } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { fakeClock, metricIn, startProxy } from '@muster/testing';
import { connectTo, scriptedAgent, ttlClaim } from '@muster/testing/bus';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { conditionOf, outlastALease, startWithAgent, stateOf, steadyAgents } from './support/scenarios.ts';

const LONGER_THAN_A_LEASE_MS = 35_000;
const CORE = ['registration', 'health-aggregation'];

const startCore = (options = {}) => startFleet({ services: CORE, clock: fakeClock({ isTicking: true }), ...options });
const statusOf = async ({ url }, path) => (await fetch(url + path)).status;
const metricOf = async ({ url }, name) => metricIn(await (await fetch(`${url}/metrics`)).text(), name);

it('is live and not ready without the bus, and counts no outage against an agent', async () => {
  const names = [...CORE, 'gateway'];
  const fleet = await startCore({ services: names });
  const { agent, healthy } = await startWithAgent(fleet);
  const services = names.map(fleet.service);

  // One leap of the clock, with no I/O in between, is what a process sees of its own stall.
  await fleet.clock.advance(LONGER_THAN_A_LEASE_MS);

  await fleet.nats.freeze();
  await fleet.clock.runFor(LONGER_THAN_A_LEASE_MS);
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
  await fleet.clock.runFor(LONGER_THAN_A_LEASE_MS);
  await fleet.nats.restart();
  for (const member of [...services, agent]) await member.ready();
  await outlastALease(fleet);
  expect(fleet.health('web-1')).toEqual(healthy);
});

it('stores a change that came while no service could, under a standby', async () => {
  const fleet = await startFleet({ services: CORE, processes: ['health-aggregation'] });
  const { web, healthy } = await startWithAgent(fleet);
  await fleet.startService('health-aggregation', { isProcess: false });
  await fleet.service('health-aggregation').kill();
  web.answerAll(503);
  await expect.poll(() => fleet.health('web-1')).toMatchObject({ state: 'unready', revision: healthy.revision + 1 });
});

it('takes back an agent that was cut off, with the verdict that it reached meanwhile', async () => {
  const fleet = await startCore({ env: { MUSTER_CLEANUP_AFTER: '1h' } });
  const link = await startProxy(fleet.nats);
  const { web, healthy } = await startWithAgent(fleet, { env: { MUSTER_NATS_URL: link.url } });
  link.cut();
  await fleet.clock.runUntil(stateOf(fleet, 'web-1').toBe('unknown'));
  web.answerAll(503);
  await fleet.service('health-aggregation').restart();
  link.heal();
  await expect.poll(() => fleet.health('web-1')).toMatchObject({ state: 'unready', uid: healthy.uid });
});

it('cleans up nothing after a mass silence, across a restart, until told to resume', async () => {
  const fleet = await startCore();
  const names = ['a', 'b', 'c'];
  const agents = await Promise.all(names.map((name) => scriptedAgent(fleet, name, [ttlClaim(name)])));
  await Promise.all(agents.map(async (agent) => agent.report(await agent.hello(), 1, 'passing')));
  const reasons = () => names.map((name) => conditionOf(fleet.health(name), 'Connected')?.reason);
  await fleet.clock.runUntil(expect.poll(reasons).toEqual(['MassSilence', 'MassSilence', 'MassSilence']));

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
  for (const name of ['b', 'c']) await fleet.clock.runUntil(stateOf(fleet, name).toBe('removed'));
});
