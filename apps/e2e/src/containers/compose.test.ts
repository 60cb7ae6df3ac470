import { Resolver } from 'node:dns/promises';
import { SERVICE_NAMES } from '@muster/platform/credentials';
import { request } from 'undici';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { docker, startStack } from './stack.ts';

/** Those that need no profile. */
const SERVICES = SERVICE_NAMES.filter((name) => !/-bridge$|^consul-api$|^xds$/.test(name));

let stack;
let token;

const adminToken = () => stack.compose('run', '--rm', 'admin-token');
const muster = (...args) => stack.compose('run', '--rm', 'muster', ...args);
const serviceOf = ({ Config }) => Config.Labels['com.docker.compose.service'];

async function get(path, headers = { Authorization: `Bearer ${token}` }) {
  return fetch(`http://${await stack.addressOf('gateway', '7400/tcp')}${path}`, { headers });
}

const list = async (plural) => (await (await get(`/v1/namespaces/default/${plural}`)).json()).items;

async function stateOf(name) {
  const { items } = await (await get('/v1/health')).json();
  return items.find(({ workload }) => workload === name)?.state;
}

async function route(service) {
  const headers = { host: `${service}.default.muster` };
  return (await request(`http://${await stack.addressOf('router', '7480/tcp')}`, { headers })).body.text();
}

async function expectHealthy() {
  const states = async () =>
    Object.fromEntries((await stack.inspect()).map((c) => [serviceOf(c), c.State.Health.Status]));
  await expect.poll(states).toEqual(Object.fromEntries([...SERVICES, 'nats', 'demo'].map((name) => [name, 'healthy'])));
}

const inDemo = (command) => stack.container('demo').exec(['bash', '-c', command]);
const signal = (name) => inDemo(`kill -${name} $(</tmp/web-1.pid)`);

/** Freezes a server, which is quicker than waiting for the demo's own failures. */
async function expectFailureAndRecovery() {
  await expect.poll(() => inDemo('muster-ready 8081')).toMatchObject({ exitCode: 0 });
  await expect.poll(() => stateOf('web-1')).toBe('healthy');
  await signal('STOP');
  await expect.poll(() => stateOf('web-1')).toBe('unready');
  await signal('CONT');
  await expect.poll(() => stateOf('web-1')).toBe('healthy');
}

const repairs = async () =>
  (await list('remediations'))
    .filter(({ status }) => status.outcome === 'recovered')
    .map(({ metadata }) => metadata.uid);

async function expectRepair() {
  const before = await repairs();
  await signal('KILL');
  await expect.poll(async () => (await repairs()).filter((uid) => !before.includes(uid))).not.toEqual([]);
}

beforeAll(async () => {
  stack = await startStack();
  token = await adminToken();
});

it('passes every check of "muster doctor"', async () => {
  await expectHealthy();
  expect(await muster('doctor')).toMatch(/^nats-sync +ok.*^auth +ok.*All is well\./ms);
});

it('turns healthy, with no container as root and no port beyond loopback', async () => {
  await expectHealthy();
  const containers = await stack.inspect();
  expect(new Set(containers.map(({ Config }) => Config.User))).toEqual(new Set(['1000:1000']));
  const published = containers.flatMap(({ NetworkSettings }) => Object.values(NetworkSettings.Ports).flat());
  expect(new Set(published.filter(Boolean).map(({ HostIp }) => HostIp))).toEqual(new Set(['127.0.0.1']));
});

it('serves the console, and wants a token for anything else', async () => {
  for (const path of ['/', '/console/app.js']) expect((await get(path, {})).status).toBe(200);
  expect((await get('/v1/health', {})).status).toBe(401);
  expect((await get('/v1/health')).status).toBe(200);
});

it('gives each service its own credentials and no others', async () => {
  for (const container of (await stack.inspect()).filter((one) => SERVICES.includes(serviceOf(one)))) {
    const name = serviceOf(container);
    expect(container.Mounts.map(({ Destination }) => Destination)).toEqual(['/etc/muster']);
    const { stdout } = await stack.container(name).exec(['cat', '/etc/muster/credentials.json']);
    expect(JSON.parse(stdout).user).toBe(name === 'prober' ? 'prober.local' : name);
  }
});

it.each(SERVICE_NAMES)('has only %s in its image, which will not start without credentials', async (name) => {
  const run = (...args) => docker('run', '--rm', '--network', 'none', `muster/${name}`, ...args);
  const [help] = await Promise.all([run('serve', '--help'), expect(run()).rejects.toThrow('--credentials')]);
  expect(help.split('Services:')[1].match(/^ {2}\S+/gm)).toEqual([`  ${name}`]);
});

it('shows a failure and a repair by itself', async () => {
  await expect.poll(repairs).not.toEqual([]);
  expect(await muster('history', 'web-2')).toContain('unready');
  expect(await muster('history', 'api-1')).toContain('dead');
});

it('routes to the demo', async () => {
  await expect.poll(() => route('web')).toContain("Hello from Muster's demo");
});

it('answers for the demo over DNS', async () => {
  const resolver = new Resolver();
  resolver.setServers([await stack.addressOf('dns', '7453/udp')]);
  const [{ spec }] = await list('workloads');
  await expect.poll(() => resolver.resolve4('web.service.muster')).toContain(spec.address);
});

it("answers Consul's clients, and serves xDS, with those profiles", async () => {
  const profiles = ['--profile', 'consul-api', '--profile', 'xds'];
  onTestFinished(async () => void (await stack.compose(...profiles, 'rm', '--stop', '--force', 'consul-api', 'xds')));
  await stack.compose(...profiles, 'up', '--wait', '--no-deps', 'consul-api', 'xds');
  const url = `http://${await stack.compose(...profiles, 'port', 'consul-api', '8500')}/v1/catalog/services`;
  expect((await fetch(url)).status).toBe(403);
  expect(await (await fetch(url, { headers: { 'X-Consul-Token': token } })).json()).toHaveProperty('web');
});

it('keeps each idle service under 100 MB', async () => {
  const used = await Promise.all(SERVICES.map(async (name) => [name, await stack.megabytesOf(name)]));
  expect(used.filter(([, megabytes]) => !(megabytes > 1 && megabytes < 100))).toEqual([]);
});

it('changes nothing with a second up', async () => {
  const snapshot = async () => ({
    containers: (await stack.inspect()).map(({ Id, State }) => [Id, State.StartedAt]),
    token: await adminToken(),
    tokens: JSON.parse(await muster('token', 'list', '-o', 'json')).items.map(({ id }) => id),
  });
  const before = await snapshot();
  await stack.compose('up', '--wait');
  expect(await snapshot()).toEqual(before);
});

it.each([...SERVICES, 'nats', 'demo'])('goes on when %s is restarted', async (name) => {
  await stack.compose('restart', '--no-deps', name);
  await Promise.all([expectHealthy(), expectFailureAndRecovery()]);
  await expect.poll(() => route('web')).toContain("Hello from Muster's demo");
});

it('still repairs after those restarts', expectRepair);

it('keeps its data and credentials over down and up', async () => {
  const reader = await muster('token', 'create', '--role', 'reader');
  const uids = async () =>
    [...(await list('workloadgroups')), ...(await list('remediationpolicies'))].map(({ metadata }) => metadata.uid);
  const before = await uids();
  expect(before).toHaveLength(3);
  await stack.down();
  expect(await stack.compose('ps', '--all', '--quiet')).toBe('');
  await stack.up();
  expect(await adminToken()).toBe(token);
  expect(await uids()).toEqual(before);
  expect((await get('/v1/health', { Authorization: `Bearer ${reader}` })).status).toBe(200);
  await expectFailureAndRecovery();
});
