import { createHmac } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeClock, onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { applyOver, connectTo, manifest } from '@muster/testing/bus';
import { reservePort } from '@muster/testing/lab';
import { beforeAll, describe, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { listenTo, send } from './support/http.ts';
import { outputOf, patient, policy, REPAIR_SERVICES, repairsOf, RESTART } from './support/repairs.ts';
import { conditionOf, quick, read, stateOf } from './support/scenarios.ts';

let fleet;
let bus;
beforeAll(async () => {
  // The agents that earlier tests leave must not be found silent.
  fleet = await startFleet({ env: { MUSTER_LEASE: '1h' } });
  bus = await connectTo(fleet.nats);
});

const run = (line) => outputOf(fleet, line);
const statusesOf = (app) => expect.poll(async () => (await repairsOf(fleet, app)).map(({ status }) => status));
const crash = (...patients) => patients.forEach(({ path }) => writeFileSync(path('down'), ''));
const saying = (pattern) => expect.stringMatching(pattern);

const policyStatusOf = async (name, own = fleet) => (await read(own, 'remediationpolicies', name))?.status;

async function admit(patients, options?) {
  const workloads = patients.map(({ entry }) => entry);
  const agent = await fleet.startAgent({ name: workloads[0].name, workloads }, options);
  for (const { name } of workloads) await stateOf(fleet, name).toBe('healthy');
  return agent;
}

it('restarts a dead process, and records why and with what output', async () => {
  const port = await reservePort();
  const pidFile = join(tempDir(), 'pid');
  const server = `require('net').createServer((s) => s.destroy()).listen(${port}, '127.0.0.1')`;
  const script = '"$0" -e "$1" & echo $! > "$2"; echo "started $!"';
  const serverPid = () => Number(readFileSync(pidFile, 'utf8'));
  onCleanup(() => void (existsSync(pidFile) && process.kill(serverPid())));
  await applyOver(bus, policy('web', { maxAttempts: 3, backoff: '100ms' }));
  const workload = {
    name: 'web-1',
    address: '127.0.0.1',
    labels: { app: 'web' },
    checks: [quick('alive', { role: 'liveness', tcpSocket: { port } })],
    actions: { restart: { command: ['sh', '-c', script, process.execPath, server, pidFile] } },
  };
  await fleet.startAgent({ name: 'vm-1', workloads: [workload] });
  await statusesOf('web').toMatchObject([{ outcome: 'recovered' }]);

  process.kill(serverPid(), 'SIGKILL');
  await statusesOf('web').toMatchObject([{ outcome: 'recovered' }, { outcome: 'recovered' }]);
  expect(
    fleet
      .eventsOf('web-1')
      .map(({ state }) => state)
      .slice(-2),
  ).toEqual(['dead', 'healthy']);
  await expect.poll(() => policyStatusOf('web')).toMatchObject({ currentHealthy: 1 });
  const [described, listed, explained] = await Promise.all(
    ['describe repair web-1-2', 'get policies,repairs', 'explain web-1'].map(run),
  );
  expect(described).toMatch(/why: +Live is False.*1\. action restart: accepted.*outcome: +recovered/s);
  expect(described).toContain(`| started ${serverPid()}\n`);
  expect(listed).toMatch(/web +live +1\/1 +0 +True.*web-1-2 +web-1 +web +2 +1\/1 +recovered/s);
  expect(explained).toMatch(/it needs no repair.*Its last repair, web-1-2, ended .* ago: recovered/s);
});

describe('escalation', () => {
  it('goes from an unknown action and a failed one to a signed webhook, whose secret is never shown', async () => {
    const receiver = await startHttpServer();
    const key = Buffer.from('the key of the escalation test');
    const secret = `whsec_${key.toString('base64')}`;
    const hook = '/v1/namespaces/default/webhooks/replace';
    const watch = await listenTo(fleet, '/v1/webhooks?watch=true');
    const shown = [await send(fleet, `PUT ${hook}`, { spec: { url: receiver.url, secret } })];
    const steps = [{ agent: { action: 'reboot' } }, RESTART, { webhook: { name: 'replace' } }];
    await applyOver(bus, policy('db', { steps }));
    const db = patient('db-1', 'db', { restart: 'echo "disk full" >&2; exit 7' });
    await admit([db]);

    crash(db);
    await statusesOf('db').toMatchObject([
      {
        outcome: '',
        steps: [
          { state: 'failed', message: saying(/no action "reboot" for db-1; it has restart/) },
          { state: 'failed', message: saying(/code 7/), output: 'disk full' },
          { state: 'accepted' },
        ],
      },
    ]);
    const [{ headers, body }] = receiver.requests;
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
    expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', key).update(signed).digest('base64')}`);
    expect(body).toContain('db-1');
    expect(await run('explain db-1')).toMatch(/is being repaired.*db-1-1 .* step 3 of 3, webhook replace/s);
    expect(await run('repairs status')).toMatch(/Under way:.*db-1-1 +db-1 +db +1 +3\/3/s);
    rmSync(db.path('down'));
    await statusesOf('db').toMatchObject([{ outcome: 'recovered' }]);

    const dryRun = `PUT ${hook}?dryRun=true`;
    for (const line of [`GET ${hook}`, 'GET /v1/webhooks', dryRun, `DELETE ${hook}`]) {
      shown.push(await send(fleet, line, line === dryRun ? { spec: { url: receiver.url } } : undefined));
    }
    await watch.until('deleted replace');
    expect(shown.map(({ status }) => status)).toEqual([201, 200, 200, 200, 200]);
    expect(shown[1].body.status.signed).toBe(true);
    expect(JSON.stringify([shown, watch.events])).not.toContain(key.toString('base64'));
  });

  it('fails the step of an unreachable webhook with the reason, and says that it has given up', async () => {
    const own = await startFleet({ services: REPAIR_SERVICES, clock: fakeClock({ isTicking: true }) });
    await own.apply([
      manifest('Webhook', 'gone', { url: `http://127.0.0.1:${await reservePort()}` }),
      policy('queue', { steps: [{ webhook: { name: 'gone' }, timeout: '100h' }] }),
      manifest('Workload', 'queue-1', { address: '192.0.2.1' }, { labels: { app: 'queue' } }),
    ]);
    const failure = { status: 'failing', role: 'liveness' };
    await own.client().setCheck({ namespace: 'default', name: 'queue-1' }, 'alive', failure);
    const exhausted = async () => conditionOf(await policyStatusOf('queue', own), 'Exhausted')?.status;
    await own.clock.runUntil(expect.poll(exhausted).toBe('True'));
    expect(await repairsOf(own, 'queue')).toMatchObject([
      { status: { outcome: 'failed', steps: [{ state: 'failed', message: saying(/refused/i) }] } },
    ]);
    expect(await outputOf(own, 'repairs status')).toMatch(/queue +AttemptsExhausted .* given up on queue-1/);
  });
});

it("repairs nothing by a clock that is ahead, and then waits as long as a webhook's Retry-After says", async () => {
  const clock = fakeClock({ isTicking: true });
  const own = await startFleet({ services: REPAIR_SERVICES.filter((name) => name !== 'remediation'), clock });
  let aheadMs = 3_600_000;
  await own.startService('remediation', { clock: { ...clock, now: () => clock.now() + aheadMs } });
  const receiver = await startHttpServer({ '/': { status: 429, headers: { 'retry-after': '5' } } });
  await own.apply([
    manifest('Webhook', 'busy', { url: receiver.url }),
    policy('shop', { steps: [{ webhook: { name: 'busy' }, timeout: '100h' }] }),
    manifest('Workload', 'shop-1', { address: '192.0.2.1' }, { labels: { app: 'shop' } }),
  ]);
  await own
    .client()
    .setCheck({ namespace: 'default', name: 'shop-1' }, 'alive', { status: 'failing', role: 'liveness' });
  const doubt = async () => conditionOf(await policyStatusOf('shop', own), 'InDoubt')?.message;
  await clock.runUntil(expect.poll(doubt).toMatch(/clock is .* ahead of health-aggregation's/));
  expect(receiver.requests).toEqual([]);

  aheadMs = 0;
  await clock.runUntil(expect.poll(() => receiver.requests.length).toBeGreaterThan(1));
  const [first, second] = receiver.requests.map(({ headers }) => Number(headers['webhook-timestamp']));
  expect(second - first).toBeGreaterThanOrEqual(5);
});

it('repairs nothing while the budget is shut', async () => {
  const [first, second] = [patient('cache-1', 'cache'), patient('cache-2', 'cache')];
  await admit([first, second]);
  crash(first, second);
  for (const name of ['cache-1', 'cache-2']) await stateOf(fleet, name).toBe('dead');
  await applyOver(bus, policy('cache', { maxUnhealthy: '50%' }));
  await expect.poll(() => policyStatusOf('cache')).toMatchObject({ unhealthy: 2 });
  expect(await run('repairs status')).toMatch(/cache +TooManyUnhealthy .*\(2 unhealthy\)/);
  expect(await run('explain cache-1')).toMatch(/none can start.*2 of 2 targets .* 50% allows at most 1/s);
  expect(await repairsOf(fleet, 'cache')).toEqual([]);

  rmSync(second.path('down'));
  await statusesOf('cache').toMatchObject([{ outcome: 'recovered' }]);
  expect([first.runs(), second.runs()]).toEqual([['restart'], []]);
});

it('repairs nothing between "repairs pause" and "repairs resume"', async () => {
  const mail = patient('mail-1', 'mail');
  await applyOver(bus, policy('mail'));
  await admit([mail]);
  expect(await run('repairs pause --reason recabling')).toContain('paused');
  crash(mail);
  await expect.poll(() => policyStatusOf('mail')).toMatchObject({ unhealthy: 1 });
  expect(await run('explain mail-1')).toMatch(/none can start.*paused since .*recabling.*repairs resume/s);
  expect(await run('repairs status')).toMatch(/^Repairs are paused by anonymous, .* ago \(recabling\)/);
  expect(await repairsOf(fleet, 'mail')).toEqual([]);

  expect(await run('repairs resume')).toBe('Repairs are resumed.\n');
  await statusesOf('mail').toMatchObject([{ outcome: 'recovered' }]);
  expect(mail.runs()).toEqual(['restart']);
});

it('runs a step once though its agent is killed before it can answer', async () => {
  const host = patient('host-1', 'host', { restart: 'kill -9 $PPID' });
  await applyOver(bus, policy('host'));
  // The action kills its parent, which must not be the test's own process.
  const agent = await admit([host], { isProcess: true });
  crash(host);
  await agent.process.exited;
  await agent.restart();
  await statusesOf('host').toMatchObject([{ steps: [{ state: 'accepted', message: saying(/outcome is unknown/) }] }]);
  rmSync(host.path('down'));
  await statusesOf('host').toMatchObject([{ outcome: 'recovered' }]);
  expect(host.runs()).toEqual(['restart']);
});
