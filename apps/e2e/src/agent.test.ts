import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiCalls, kinds, SetCheck } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { deleteResource } from '@muster/platform/store';
import {
  descendantsOf,
  startGrpcHealthServer,
  startHttpServer,
  startNats,
  stillRunning,
  tempDir,
} from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { applyOver, connectTo } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';

let fleet;
let bus;
beforeAll(async () => {
  fleet = await startFleet({ services: ['registration', 'health-aggregation'] });
  bus = await connectTo(fleet.nats);
});

const QUICK = { periodSeconds: 0.05, timeoutSeconds: 10, failureThreshold: 1 };
const stateOf = (name) => () => fleet.health(name)?.state;
const httpCheck = ({ port }, more = {}) => ({ name: 'ready', httpGet: { port, host: '127.0.0.1' }, ...QUICK, ...more });
const applyGroup = (name, checks) =>
  applyOver(bus, { kind: 'WorkloadGroup', metadata: { name }, spec: { template: {}, checks } });
const setTtl = (workload, status) =>
  call(bus, apiCalls.setCheck, SetCheck.create({ namespace: 'default', workload, result: { name: 'beat', status } }));
/** An agent with one workload, both of this name. */
const alone = (name, entry, more = {}) => ({ name, workloads: [{ name, ...entry }], ...more });
const savedBy = ({ dataDir }) => join(dataDir, 'results.json');

describe('checks', () => {
  it('follow a gRPC server', async () => {
    const server = await startGrpcHealthServer();
    await fleet.startAgent(alone('grpc', { checks: [{ name: 'rpc', grpc: { port: server.port }, ...QUICK }] }));
    await expect.poll(stateOf('grpc')).toBe('healthy');
    server.set('', 'NOT_SERVING');
    await expect
      .poll(() => fleet.health('grpc'))
      .toMatchObject({ state: 'unready', reason: `rpc: gRPC NOT_SERVING (127.0.0.1:${server.port})` });
  });

  it("run a group's command only while the file allows it, and the file's own always", async () => {
    const trace = join(tempDir(), 'ran');
    await applyGroup('remote', [{ name: 'theirs', exec: { command: ['touch', trace] }, timeoutSeconds: 10 }]);
    const entry = {
      group: 'remote',
      address: '127.0.0.1',
      checks: [{ name: 'own', exec: { command: ['true'] }, ...QUICK }],
    };
    const agent = await fleet.startAgent(alone('remote', entry));
    const refused = { state: 'unready', reason: expect.stringContaining('allowRemoteExec: true') };
    await expect.poll(() => fleet.health('remote')).toMatchObject(refused);
    expect(existsSync(trace)).toBe(false);

    agent.reload(alone('remote', entry, { allowRemoteExec: true }));
    await expect.poll(stateOf('remote')).toBe('healthy');
    expect(existsSync(trace)).toBe(true);
    agent.reload(alone('remote', entry));
    await expect.poll(() => fleet.health('remote')).toMatchObject(refused);
  });

  it('leave no process behind, neither on a timeout nor when the agent stops', async () => {
    const pids = join(tempDir(), 'pids');
    const checks = [
      { name: 'slow', exec: { command: ['sh', '-c', `sleep 600 & echo $$ $! >> ${pids}; wait`] }, timeoutSeconds: 0.3 },
      { name: 'stuck', exec: { command: ['sh', '-c', 'sleep 601 & wait'] }, timeoutSeconds: 600 },
    ].map((check) => ({ ...QUICK, ...check }));
    const agent = await fleet.startAgent(alone('hung', { checks }), { isProcess: true });
    const started = () => (existsSync(pids) ? (readFileSync(pids, 'utf8').match(/\d+/g) ?? []).map(Number) : []);
    await expect.poll(() => started().length).toBeGreaterThan(2);
    await expect.poll(() => stillRunning(started().slice(0, 2))).toEqual([]);

    const stuck = () => descendantsOf(agent.process.pid).filter(({ command }) => command.includes('sleep 601'));
    await expect.poll(stuck).toHaveLength(2);
    const held = stuck().map(({ pid }) => pid);
    expect(await agent.stop()).toMatchObject({ code: 0 });
    await expect.poll(() => stillRunning([...held, ...started()])).toEqual([]);
  });

  it('leave no command running when the agent is killed', async () => {
    const checks = [{ name: 'stuck', exec: { command: ['sh', '-c', 'sleep 602 & wait'] }, timeoutSeconds: 600 }];
    const agent = await fleet.startAgent(alone('killed', { checks }), { isProcess: true });
    const family = () => descendantsOf(agent.process.pid);
    await expect.poll(() => family().filter(({ command }) => /sleep 602|groups=/.test(command))).toHaveLength(3);
    const pids = family().map(({ pid }) => pid);
    await agent.process.kill();
    await expect.poll(() => stillRunning(pids)).toEqual([]);
  });

  it('go on while the group is gone, so that the last result returns with it', async () => {
    const server = await startHttpServer();
    const checks = [httpCheck(server)];
    await applyGroup('phoenix', checks);
    const agent = await fleet.startAgent(alone('phoenix', { group: 'phoenix', address: '192.0.2.10' }));
    await expect.poll(stateOf('phoenix')).toBe('healthy');
    await deleteResource(bus, kinds.WorkloadGroup, { namespace: 'default', name: 'phoenix' }, { force: true });
    await agent.waitForLine('there is no WorkloadGroup default/phoenix');
    server.answerAll(503);
    await agent.waitForLine('"status":"failing"');
    await applyGroup('phoenix', checks);
    await expect.poll(stateOf('phoenix')).toBe('unready');
  });
});

describe('the file', () => {
  it('is read again on request, and a bad one leaves the old one in use', async () => {
    const server = await startHttpServer();
    const kept = { name: 'kept', checks: [httpCheck(server)] };
    const agent = await fleet.startAgent({ name: 'reloaded', workloads: [kept, { name: 'dropped' }] }, { ready: true });
    await expect.poll(stateOf('kept')).toBe('healthy');
    const before = fleet.eventsOf('kept');

    agent.reload({ name: 'reloaded', workloads: [kept, { name: 'added', labels: { tier: 'a' } }] });
    await expect.poll(stateOf('dropped')).toBe('removed');
    await expect.poll(() => fleet.health('added')).toMatchObject({ state: 'healthy', labels: { tier: 'a' } });
    expect(fleet.eventsOf('kept')).toEqual(before);

    agent.reload('name: reloaded\nworklods: []');
    await agent.waitForLine('agent.yaml:2: worklods: is not a known field');
    agent.reload({ name: 'renamed', workloads: [] });
    await agent.waitForLine('name or namespace has changed');
    server.answerAll(503);
    await expect
      .poll(() => fleet.health('kept'))
      .toMatchObject({ state: 'unready', reason: expect.stringMatching(/^ready: HTTP 503/) });
    expect(await (await fetch(`${agent.url}/metrics`)).text()).toMatch(/agent_reloads_total{.*"failed"} 2/);
  });

  it('is checked by --validate, which names file, line, field and cure', async () => {
    const cwd = tempDir();
    writeFileSync(join(cwd, 'good.yaml'), 'name: vm-1\nworkloads: [{group: web, address: 192.0.2.10}]');
    writeFileSync(join(cwd, 'bad.yaml'), 'name: vm-1\nworkloads:\n  - group: web\n    adress: 192.0.2.10');
    const validate = (file) => muster(['agent', '--config', file, '--validate'], { cwd });
    expect(await Promise.all([validate('good.yaml'), validate('bad.yaml')])).toEqual([
      { code: 0, stdout: expect.stringContaining('web-192.0.2.10: from the group web'), stderr: '' },
      {
        code: 1,
        stdout: '',
        stderr: 'error: bad.yaml:4: workloads[0].adress: is not a known field; did you mean address?\n',
      },
    ]);
  });

  it("is not needed with Istio's variables", async () => {
    const server = await startHttpServer();
    const group = { apiVersion: 'networking.istio.io/v1', kind: 'WorkloadGroup', metadata: { name: 'reviews' } };
    const probe = { httpGet: { port: server.port, host: '127.0.0.1' }, periodSeconds: 1, timeoutSeconds: 10 };
    await applyOver(bus, { ...group, spec: { template: {}, probe } }, 'shop');
    const env = {
      ISTIO_META_AUTO_REGISTER_GROUP: 'reviews',
      ISTIO_META_NETWORK: 'east',
      ISTIO_METAJSON_LABELS: '{"version": "v2", "istio-locality": "eu.west.a"}',
      POD_NAMESPACE: 'shop',
      INSTANCE_IP: '192.0.2.210',
    };
    await fleet.startAgent({}, { env: { ...env, MUSTER_CONFIG: undefined } });
    await expect
      .poll(() => fleet.health('reviews-192.0.2.210-east', 'shop'))
      .toMatchObject({ state: 'healthy', labels: { version: 'v2' }, locality: 'eu/west/a', network: 'east' });
    expect(server.requests[0].headers['user-agent']).toBe('istio-probe/1.0');
  });
});

describe('a restart', () => {
  it('keeps a ttl result, even after kill -9, and with it its deadline', async () => {
    const config = alone('ttl', { checks: [{ name: 'beat', ttl: '1h' }] });
    const agent = await fleet.startAgent(config, { ready: true, isProcess: true });
    await setTtl('ttl', 'warning');
    await expect.poll(stateOf('ttl')).toBe('degraded');
    const before = fleet.eventsOf('ttl');
    await agent.kill();
    await agent.restart();
    await agent.stop();
    const saved = JSON.parse(readFileSync(savedBy(agent), 'utf8'));
    expect(saved.workloads.ttl[0].verdict.status).toBe('warning');
    expect(fleet.eventsOf('ttl')).toEqual(before);

    // As if the hour had nearly passed.
    saved.workloads.ttl[0].ageMs = 3_599_900;
    writeFileSync(savedBy(agent), JSON.stringify(saved));
    await fleet.startAgent(config, { env: { MUSTER_DATA_DIR: agent.dataDir } });
    await expect.poll(() => fleet.health('ttl')).toMatchObject({ state: 'unready', reason: 'beat: TTL expired' });
  });

  it("leaves the control plane's result alone if the saved one is damaged, but wipes it after a reboot", async () => {
    const agent = await fleet.startAgent(alone('reboot', { checks: [{ name: 'beat', ttl: '1h' }] }), { ready: true });
    await setTtl('reboot', 'passing');
    await expect.poll(stateOf('reboot')).toBe('healthy');
    const before = fleet.eventsOf('reboot');
    await agent.stop();
    const saved = JSON.parse(readFileSync(savedBy(agent), 'utf8'));

    writeFileSync(savedBy(agent), '{"vers');
    await agent.restart();
    await agent.waitForLine('ignoring the saved results');
    await agent.stop();
    expect(fleet.eventsOf('reboot')).toEqual(before);

    writeFileSync(savedBy(agent), JSON.stringify({ ...saved, bootId: 'an earlier boot' }));
    await agent.restart();
    await expect.poll(stateOf('reboot')).toBe('starting');
  });
});

it('leave removes the workloads at once and ends the agent, which forgets its results', async () => {
  const agent = await fleet.startAgent(alone('leaver', { checks: [{ name: 'beat', ttl: '1h' }] }), {
    ready: true,
    isProcess: true,
  });
  await setTtl('leaver', 'passing');
  expect(existsSync(savedBy(agent))).toBe(true);
  expect(await fleet.muster(['agent', 'leave', '--config', agent.configFile])).toEqual({
    code: 0,
    stdout: 'The agent default/leaver has left the fleet.\n',
    stderr: '',
  });
  expect(await agent.process.exited).toMatchObject({ code: 0 });
  await expect.poll(stateOf('leaver')).toBe('removed');
  expect(existsSync(savedBy(agent))).toBe(false);
});

it('of two agents with one name the older gives way, until SIGHUP', async () => {
  const config = (host) => alone('twin', { labels: { host } });
  const isReady = async ({ url }) => (await fetch(`${url}/healthz/ready`)).ok;
  const older = await fleet.startAgent(config('older'), { ready: true, isProcess: true });
  const newer = await fleet.startAgent(config('newer'), { ready: true });
  await older.waitForLine('duplicate name: another agent has started as default/twin');
  expect([await isReady(older), await isReady(newer)]).toEqual([false, true]);
  await expect.poll(() => fleet.health('twin').labels).toEqual({ host: 'newer' });

  older.process.signal('SIGHUP');
  await newer.waitForLine('duplicate name');
  await older.ready();
  await expect.poll(() => fleet.health('twin').labels).toEqual({ host: 'older' });
});

it('an agent that starts before the bus is live and not ready, and joins once it can', async () => {
  const nats = await startNats();
  await nats.stop();
  const env = { MUSTER_NATS_URL: nats.url };
  const agent = await fleet.startAgent(alone('first', {}), { env });
  await agent.waitForLine('cannot reach NATS');
  const statusOf = async (path) => (await fetch(`${agent.url}${path}`)).status;
  expect([await statusOf('/healthz'), await statusOf('/healthz/ready')]).toEqual([200, 500]);

  await nats.restart();
  await agent.waitForLine('the registration service is not running');
  await Promise.all(['registration', 'health-aggregation'].map((name) => fleet.startService(name, { env })));
  await agent.ready();
});
