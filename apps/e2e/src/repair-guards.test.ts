import { apiCalls, commands } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { fakeClock, startHttpServer } from '@muster/testing';
import { connectTo } from '@muster/testing/bus';
import { beforeEach, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { REPAIR_SERVICES } from './support/repairs.ts';
import { conditionOf, manifest, quick, read, stateOf } from './support/scenarios.ts';

let fleet;
let bus;
beforeEach(async () => {
  fleet = await startFleet({ services: REPAIR_SERVICES, clock: fakeClock({ isTicking: true }) });
  bus = await connectTo(fleet.nats);
});

const statusOf = async (plural, name) => (await read(fleet, plural, name))?.status;
const setBrake = (paused) => call(bus, apiCalls.setBrake, { paused, by: 'test', reason: '' });
const doubtOf = (name) =>
  expect.poll(async () => conditionOf(await statusOf('remediationpolicies', name), 'InDoubt')?.message);

/** A policy with a webhook, both named after the label that it selects. */
async function guard(app, rule, spec = {}) {
  const hook = await startHttpServer();
  await fleet.apply([
    manifest('Webhook', app, { url: hook.url, secret: 'a secret of some length' }),
    manifest('RemediationPolicy', app, {
      selector: { matchLabels: { app } },
      unhealthyConditions: [{ status: 'False', ...rule }],
      steps: [{ webhook: { name: app }, timeout: '1h' }],
      ...spec,
    }),
  ]);
  return hook;
}

async function startWorkload(name, app) {
  const server = await startHttpServer();
  const checks = [quick('alive', { role: 'liveness', httpGet: { port: server.port } })];
  const agent = await fleet.startAgent({ name, workloads: [{ name, labels: { app }, address: '127.0.0.1', checks }] });
  await stateOf(fleet, name).toBe('healthy');
  return { server, agent };
}

async function loseWorkload(name) {
  const { agent } = await startWorkload(name, name);
  await agent.stop();
  await fleet.clock.runUntil(stateOf(fleet, name).toBe('unknown'));
  return agent;
}

it('repairs nothing on a failure that health-aggregation is not there to confirm', async () => {
  const hook = await guard('a', { type: 'Live', timeout: '0s' });
  const { server } = await startWorkload('a', 'a');
  await setBrake(true);
  server.answerAll(500);
  await stateOf(fleet, 'a').toBe('dead');
  await fleet.service('health-aggregation').stop();
  server.answerAll(200);
  // A second probe shows that the agent has the result of the first.
  await expect.poll(() => server.requests.length).toBeGreaterThan(server.requests.length + 1);
  await setBrake(false);
  await doubtOf('a').toContain('the health-aggregation service is not running');

  await fleet.service('health-aggregation').restart();
  await expect.poll(() => statusOf('remediationpolicies', 'a')).toMatchObject({ currentHealthy: 1, cases: [] });
  expect(hook.requests).toEqual([]);
});

it('does not repair a lost workload whose agent is back and only waits for registration', async () => {
  const spec = { paused: true };
  await guard('b', { type: 'Connected', timeout: '0s' }, spec);
  const agent = await loseWorkload('b');
  await fleet.service('registration').stop();
  await agent.restart({ ready: false });
  await expect.poll(() => call(bus, commands.ping, {}, { to: { namespace: 'default', name: 'b' } })).toEqual({});

  const hook = await guard('b', { type: 'Connected', timeout: '0s' });
  await doubtOf('b').toContain('its agent b is running');
  await fleet.service('registration').restart();
  await stateOf(fleet, 'b').toBe('healthy');
  expect(hook.requests).toEqual([]);
});

it('keeps a lost workload until its replacement is healthy, and sends one request across a restart', async () => {
  const hook = await guard('c', { type: 'Connected', timeout: '0s' });
  await loseWorkload('c');
  await expect.poll(() => statusOf('remediations', 'c-1')).toMatchObject({ steps: [{ state: 'accepted' }] });
  await fleet.service('remediation').restart();
  expect(fleet.health('c').state).toBe('unknown');

  await startWorkload('c-new', 'c');
  await expect.poll(() => statusOf('remediations', 'c-1')).toMatchObject({ outcome: 'replaced' });
  await stateOf(fleet, 'c').toBe('removed');
  expect(hook.requests).toHaveLength(1);
});
