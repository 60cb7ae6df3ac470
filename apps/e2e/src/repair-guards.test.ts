import { startHttpServer } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { conditionOf, manifest, quick, read, stateOf } from './support/scenarios.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet({ env: { MUSTER_KEEP_REPAIRS: '3s' } });
});

const statusOf = async (plural, name) => (await read(fleet, plural, name))?.status;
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
      steps: [{ webhook: { name: app } }],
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

it('repairs nothing on a failure that health-aggregation is not there to confirm', async () => {
  const hook = await guard('a', { type: 'Live', timeout: '0s' });
  const { server } = await startWorkload('a', 'a');
  await fleet.muster(['repairs', 'pause']);
  server.answerAll(500);
  await stateOf(fleet, 'a').toBe('dead');
  await fleet.service('health-aggregation').stop();
  server.answerAll(200);
  await fleet.muster(['repairs', 'resume']);
  await doubtOf('a').toContain('the health-aggregation service is not running');

  await fleet.service('health-aggregation').restart();
  await expect.poll(() => statusOf('remediationpolicies', 'a')).toMatchObject({ currentHealthy: 1, cases: [] });
  expect(hook.requests).toEqual([]);
});

it('does not repair a lost workload whose agent is back and only waits for registration', async () => {
  const spec = { paused: true };
  await guard('b', { type: 'Connected', timeout: '0s' }, spec);
  const { agent } = await startWorkload('b', 'b');
  await agent.kill();
  await stateOf(fleet, 'b').toBe('unknown');
  await fleet.service('registration').stop();
  await agent.restart({ ready: false });
  await agent.waitForLine(/connected to NATS/);

  const hook = await guard('b', { type: 'Connected', timeout: '0s' });
  await doubtOf('b').toContain('its agent b is running');
  await fleet.service('registration').restart();
  await stateOf(fleet, 'b').toBe('healthy');
  expect(hook.requests).toEqual([]);
});

it('keeps a lost workload until its replacement is healthy, sends one request across a restart, and prunes the record', async () => {
  const hook = await guard('c', { type: 'Connected', timeout: '0s' });
  const { agent } = await startWorkload('c', 'c');
  await agent.kill();
  await expect.poll(() => statusOf('remediations', 'c-1')).toMatchObject({ steps: [{ state: 'accepted' }] });
  expect((await fleet.muster(['delete', 'remediation', 'c-1'])).stderr).toContain('the repair c-1 is under way');
  await fleet.service('remediation').restart();
  expect(fleet.health('c').state).toBe('unknown');

  await startWorkload('c-new', 'c');
  await expect.poll(() => statusOf('remediations', 'c-1')).toMatchObject({ outcome: 'replaced' });
  await stateOf(fleet, 'c').toBe('removed');
  expect(hook.requests).toHaveLength(1);
  await expect.poll(() => statusOf('remediations', 'c-1')).toBeUndefined();
});

it('says that a step needs the Kubernetes bridge', async () => {
  await guard('d', { type: 'Live', timeout: '0s' }, { steps: [{ ownerCondition: {} }] });
  await fleet.apply(manifest('Workload', 'd', { observed: { attachment: 'missing' } }, { labels: { app: 'd' } }));
  await expect
    .poll(async () => (await statusOf('remediations', 'd-1'))?.message)
    .toContain('it needs the Kubernetes bridge');
});

it("keeps a webhook's secret when it is applied without one", async () => {
  const spec = { url: 'http://127.0.0.1:9/' };
  await fleet.apply(manifest('Webhook', 'e', { ...spec, secret: 'a secret of some length' }));
  expect((await fleet.apply(manifest('Webhook', 'e', spec))).stdout).toContain('unchanged');
  expect(await statusOf('webhooks', 'e')).toMatchObject({ signed: true });
});
