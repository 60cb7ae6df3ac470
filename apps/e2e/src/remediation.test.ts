import { createHmac } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { applyOver, connectTo } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import { listenTo, send } from './support/http.ts';
import { outputOf, patient, policy, repairsOf, RESTART } from './support/repairs.ts';
import { manifest, quick, stateOf } from './support/scenarios.ts';

let fleet;
let bus;
beforeAll(async () => {
  // An agent's restart must fit inside the lease on a loaded machine.
  fleet = await startFleet({ env: { MUSTER_LEASE: '1m' } });
  bus = await connectTo(fleet.nats);
});

const run = (line) => outputOf(fleet, line);
const statusesOf = (app) => expect.poll(async () => (await repairsOf(fleet, app)).map(({ status }) => status));
const crash = (...patients) => patients.forEach(({ path }) => writeFileSync(path('down'), ''));
const saying = (pattern) => expect.stringMatching(pattern);

async function admit(...patients) {
  const workloads = patients.map(({ entry }) => entry);
  const agent = await fleet.startAgent({ name: workloads[0].name, workloads });
  for (const { name } of workloads) await stateOf(fleet, name).toBe('healthy');
  return agent;
}

it('restarts a dead process, and records why and with what output', async () => {
  const probe = await startHttpServer();
  await probe.stop();
  const pidFile = join(tempDir(), 'pid');
  const server = `require('net').createServer((s) => s.destroy()).listen(${probe.port}, '127.0.0.1')`;
  const script = '"$0" -e "$1" & echo $! > "$2"; echo "started $!"';
  const serverPid = () => Number(readFileSync(pidFile, 'utf8'));
  onCleanup(() => void (existsSync(pidFile) && process.kill(serverPid())));
  await applyOver(bus, policy('web', { maxAttempts: 3, backoff: '100ms' }));
  const workload = {
    name: 'web-1',
    address: '127.0.0.1',
    labels: { app: 'web' },
    checks: [quick('alive', { role: 'liveness', tcpSocket: { port: probe.port } })],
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
    await admit(db);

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
    const receiver = await startHttpServer();
    await receiver.stop();
    const steps = [{ webhook: { name: 'gone' } }];
    await applyOver(bus, [manifest('Webhook', 'gone', { url: receiver.url }), policy('queue', { steps })]);
    const queue = patient('queue-1', 'queue');
    await admit(queue);
    crash(queue);
    const refused = saying(/refused/i);
    await statusesOf('queue').toMatchObject([{ outcome: 'failed', steps: [{ state: 'failed', message: refused }] }]);
    await expect.poll(() => run('repairs status')).toMatch(/queue +AttemptsExhausted .* given up on queue-1/);
  });
});

it('repairs nothing while the budget is shut', async () => {
  const [first, second] = [patient('cache-1', 'cache'), patient('cache-2', 'cache')];
  await admit(first, second);
  crash(first, second);
  for (const name of ['cache-1', 'cache-2']) await stateOf(fleet, name).toBe('dead');
  await applyOver(bus, policy('cache', { maxUnhealthy: '50%' }));
  await expect.poll(() => run('repairs status')).toMatch(/cache +TooManyUnhealthy .*\(2 unhealthy\)/);
  expect(await run('explain cache-1')).toMatch(/none can start.*2 of 2 targets .* 50% allows at most 1/s);
  expect(await repairsOf(fleet, 'cache')).toEqual([]);

  rmSync(second.path('down'));
  await statusesOf('cache').toMatchObject([{ outcome: 'recovered' }]);
  expect([first.runs(), second.runs()]).toEqual([['restart'], []]);
});

it('repairs nothing between "repairs pause" and "repairs resume"', async () => {
  const mail = patient('mail-1', 'mail');
  await applyOver(bus, policy('mail'));
  await admit(mail);
  expect(await run('repairs pause --reason recabling')).toContain('paused');
  crash(mail);
  await expect.poll(() => run('explain mail-1')).toMatch(/none can start.*paused since .*recabling.*repairs resume/s);
  expect(await run('repairs status')).toMatch(/^Repairs are paused by anonymous, .* ago \(recabling\)/);
  expect(await repairsOf(fleet, 'mail')).toEqual([]);

  expect(await run('repairs resume')).toBe('Repairs are resumed.\n');
  await statusesOf('mail').toMatchObject([{ outcome: 'recovered' }]);
  expect(mail.runs()).toEqual(['restart']);
});

it('runs a step once though its agent is killed before it can answer', async () => {
  const host = patient('host-1', 'host', { restart: 'kill -9 $PPID' });
  await applyOver(bus, policy('host'));
  const agent = await admit(host);
  crash(host);
  await agent.process.exited;
  await agent.restart();
  await statusesOf('host').toMatchObject([{ steps: [{ state: 'accepted', message: saying(/outcome is unknown/) }] }]);
  rmSync(host.path('down'));
  await statusesOf('host').toMatchObject([{ outcome: 'recovered' }]);
  expect(host.runs()).toEqual(['restart']);
});

it('says which half of a resume is done when a service is down', async () => {
  await fleet.service('remediation').stop();
  expect(await fleet.muster(['repairs', 'resume'])).toMatchObject({
    code: 1,
    stderr: saying(/the brake may still be on: the remediation service is not running.*no agent is held/s),
  });
});
