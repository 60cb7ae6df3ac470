import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { fakeClock, onCleanup, startHttpServer } from '@muster/testing';
import { beforeAll, expect, it, vi } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { outputOf, patient, policy, REPAIR_SERVICES, repairsOf, RESTART } from './support/repairs.ts';
import { manifest, quick, read, stateOf } from './support/scenarios.ts';

let fleet;
let clock;
beforeAll(async () => {
  clock = fakeClock({ isTicking: true });
  fleet = await startFleet({ services: REPAIR_SERVICES, clock, env: { MUSTER_LEASE: '1h' } });
});

const startAlone = (name, entry, options?) =>
  fleet.startAgent({ name, workloads: [{ name, service: name, ...entry }] }, options);
const reasonOf = (name) => expect.poll(() => fleet.health(name)?.reason);

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => void server.close().closeAllConnections());
  return server.address().port;
}

it("probes the workload's address unless the check has a host, and says which it tried", async () => {
  const { port } = await startHttpServer();
  // It leads to loopback, but is no interface's address, and the server does not listen there.
  const address = '::ffff:127.0.0.2';
  await startAlone('db', { address, checks: [quick('up', { tcpSocket: { port } })] });
  await startAlone('nat', { address, checks: [quick('up', { tcpSocket: { port, host: '127.0.0.1' } })] });
  await reasonOf('db').toContain(`([${address}]:${port})`);
  expect(fleet.health('db').state).toBe('unready');
  await stateOf(fleet, 'nat').toBe('healthy');
});

it('shows the present reason with the start of the body, in one event however the rest of it varies', async () => {
  let requests = 0;
  const server = createServer((request, response) =>
    ++requests === 1 ? request.destroy() : response.writeHead(503).end(`the queue is full (request ${requests})`),
  );
  const port = await listen(server);
  const agent = await startAlone('shop', { checks: [quick('ready', { httpGet: { port }, periodSeconds: 2 })] });
  await reasonOf('shop').toContain('ready: connection reset');
  const before = fleet.health('shop');

  await clock.runUntil(vi.waitUntil(() => requests > 17, { interval: 1, timeout: 45_000 }));
  await agent.stop();
  expect(await outputOf(fleet, 'explain shop')).toContain(`HTTP 503 (127.0.0.1:${port}): the queue is full`);
  const after = fleet.health('shop');
  expect(before.reason).toBe(`ready: connection reset (127.0.0.1:${port})`);
  expect(after.revision - before.revision).toBeLessThanOrEqual(2);
  expect(after.conditions.map(({ since }) => since)).toEqual(before.conditions.map(({ since }) => since));
});

it('gives a restarted workload the time of its startup check, past the timeout of the step', async () => {
  const slow = patient('slow-1', 'slow', { restart: 'touch booting' });
  const exec = { command: ['test', '!', '-e', slow.path('booting')] };
  const checks = [
    quick('boot', { role: 'startup', exec, periodSeconds: 0.5, failureThreshold: 1e6 }),
    ...slow.entry.checks,
  ];
  const steps = Array(2).fill({ ...RESTART, timeout: '5s' });
  await fleet.apply(policy('slow', { steps }));
  const agent = await startAlone('slow-1', { ...slow.entry, checks });
  await stateOf(fleet, 'slow-1').toBe('healthy');
  const repairs = expect.poll(async () => (await repairsOf(fleet, 'slow')).map(({ status }) => status));

  writeFileSync(slow.path('down'), '');
  await stateOf(fleet, 'slow-1').toBe('starting');
  await repairs.toMatchObject([{ message: 'waiting for it to start' }]);
  await clock.runFor(6000);
  await repairs.toMatchObject([{ outcome: '', message: 'waiting for it to start' }]);
  expect(fleet.health('slow-1').state).toBe('starting');

  for (const file of ['down', 'booting']) rmSync(slow.path(file));
  await repairs.toMatchObject([{ outcome: 'recovered' }]);
  expect(slow.runs()).toEqual(['restart']);
  await agent.stop();
});

it('warns of an expired certificate', async () => {
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -days 1 -keyout -';
  const pem = execFileSync('openssl', args.split(' '), { stdio: 'pipe' });
  const port = await listen(createSecureServer({ key: pem, cert: pem }, (_, response) => response.end()));
  const checks = [quick('ready', { httpGet: { port, scheme: 'HTTPS' }, periodSeconds: 3600 })];
  await startAlone('secure', { checks }, { clock: { ...clock, now: () => clock.now() + 2 * 86_400_000 } });
  await reasonOf('secure').toMatch(/^ready: the certificate expired at /);
  expect(fleet.health('secure')).toMatchObject({ state: 'degraded', routable: true });
});

it("does not blame a target for the agent's own stall", async () => {
  let lost = 0;
  const port = await listen(
    createServer((_, response) => {
      // The process wakes 1.2 s later, and its timers ring ahead of the answer.
      lost = 1200;
      for (const ring of timers.splice(0)) ring();
      response.end();
    }),
  );
  const timers = [];
  const stalling = {
    ...clock,
    monotonic: () => clock.monotonic() + lost,
    after(ms, action) {
      if (ms === 0 || ms > 1000 || lost > 0) return clock.after(ms, action);
      timers.push(action);
      return () => timers.includes(action) && timers.splice(timers.indexOf(action), 1);
    },
  };
  const checks = [quick('ready', { httpGet: { port }, timeoutSeconds: 1, periodSeconds: 3600 })];
  await startAlone('paused', { checks }, { clock: stalling });
  await stateOf(fleet, 'paused').toMatch(/healthy|unready/);
  expect(fleet.health('paused').state).toBe('healthy');
});

it('says how many workloads took the edit of a group, and why the others did not', async () => {
  const group = (template, checks = []) => manifest('WorkloadGroup', 'web', { template, checks });
  const status = expect.poll(async () => (await read(fleet, 'workloadgroups', 'web')).status);
  const applied = (updatedWorkloads, condition) =>
    status.toMatchObject({ updatedWorkloads, conditions: [{ type: 'InUse' }, { type: 'Applied', ...condition }] });
  const member = (name, more) => ({ name, group: 'web', address: '127.0.0.1', ...more });
  await fleet.apply(group({}));
  await fleet.startAgent({ name: 'a', allowRemoteExec: true, workloads: [member('web-1', { ports: { admin: 1 } })] });
  const b = { name: 'b', serviceAccount: 'b', workloads: [member('web-2'), member('web-3')] };
  const agent = await fleet.startAgent(b);
  await applied(3, { status: 'True' });

  await fleet.apply(group({}, [{ name: 'up', tcpSocket: { port: 'admin' } }]));
  await applied(1, { status: 'False', reason: 'Rejected' });
  expect(await outputOf(fleet, 'get workloadgroups')).toMatch(
    /web +\S+ +3 +1 .*1 of 3 workloads took generation 2\. web-2 and 1 more: .*no port is named "admin"/,
  );

  await fleet.apply(group({}, [{ name: 'up', exec: { command: ['true'] } }]));
  await applied(1, { message: expect.stringMatching(/generation 3\. web-2 and 1 more: .*allowRemoteExec/) });

  await fleet.apply(group({ serviceAccount: 'a' }));
  await applied(1, { message: expect.stringMatching(/^1 of 3 .*generation 4.*is for the service account a/) });
  agent.reload({ ...b, workloads: [{ name: 'other' }] });
  await applied(1, { status: 'True', message: '1 of 1 workloads took generation 4' });
});
