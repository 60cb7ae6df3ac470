import { agentCalls, ConsulRead } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { metricIn, startNats, startPublisher, startService } from '@muster/testing';
import { connectTo } from '@muster/testing/bus';
import { expect, it } from 'vitest';
import { consulApi } from './index.ts';

const startApi = (nats, ...args) => startService(consulApi, { env: { MUSTER_NATS_URL: nats.url }, args });

async function ask({ url }, path, init?) {
  const response = await fetch(`${url}/v1/${path}`, init);
  const { status, headers } = response;
  const body = response.ok ? await response.json() : await response.text();
  return { status, headers, body, index: Number(headers.get('x-consul-index')) };
}

const check = (status, reason) => ({ type: 'check/ready', status, reason, message: reason, since: '' });
const UNREADY = { state: 'unready', routable: false, conditions: [check('False', 'Failing')] };
const LOST = {
  ...{ state: 'unknown', routable: false, failOpen: true, lastReportedState: 'healthy', reason: 'its lease ran out' },
  conditions: [{ type: 'Connected', status: 'False', reason: 'LeaseExpired', message: '', since: '' }],
};

async function start(...args) {
  const nats = await startNats();
  const put = await startPublisher(nats);
  await put('web', 'web-1', { agent: 'vm-1', tags: ['primary'] });
  await put('web', 'web-2', { agent: 'vm-2', locality: 'eu/a' });
  await put('db', 'db-1');
  return { nats, put, api: await startApi(nats, ...args) };
}

const idsIn = async (api, path) => (await ask(api, path)).body.map(({ Service }) => Service.ID);
const waiting = async ({ url }) =>
  metricIn(await (await fetch(`${url}/metrics`)).text(), 'muster_consul_api_blocking_queries');

it.each([
  ['healthy', {}, 'passing'],
  ['degraded by an advisory check', { state: 'degraded', conditions: [check('False', 'Failing')] }, 'warning'],
  ['healthy, with a check that only sets a tag', { conditions: [check('False', 'Failing')] }, 'passing'],
  ['unready', UNREADY, 'critical'],
  ['starting', { state: 'starting', routable: false, conditions: [check('Unknown', 'Pending')] }, 'critical'],
  ['of weight 0', { weight: 0 }, 'critical'],
  ['in maintenance', { state: 'maintenance', routable: false, conditions: [check('True', 'Passing')] }, 'critical'],
  ['lost', LOST, 'critical'],
])('shows by its worst check that an instance is %s', async (_, fields, want) => {
  const { put, api } = await start();
  await put('web', 'web-1', { agent: 'vm-1', ...fields });
  const [{ Checks }] = (await ask(api, 'health/service/web?consistent')).body;
  expect(['critical', 'warning', 'passing'].find((status) => Checks.some(({ Status }) => Status === status))).toBe(
    want,
  );
  expect(await idsIn(api, 'health/service/web?passing')).toEqual(want === 'passing' ? ['web-1', 'web-2'] : ['web-2']);
  expect((await ask(api, `health/state/${want}`)).body.map(({ Node }) => Node)).toContain('vm-1');
});

it('fails open, but not for a tag, and wakes a query of the node', async () => {
  const { put, api } = await start();
  await put('web', 'web-1', { agent: 'vm-1', tags: ['primary'], ...LOST });
  const before = await ask(api, 'health/node/vm-1?consistent');
  expect(before.body[0]).toMatchObject({ CheckID: 'serfHealth', Status: 'critical' });
  const after = ask(api, `health/node/vm-1?index=${before.index}`);
  await put('web', 'web-2', { agent: 'vm-2', ...UNREADY });
  expect((await after).body.map(({ Status }) => Status)).toEqual(['passing']);
  expect(await idsIn(api, 'health/service/web?passing')).toEqual(['web-1']);
  expect(await idsIn(api, 'health/service/web?passing&tag=primary')).toEqual([]);
});

it('narrows by tag, node-meta, filter and namespace, and keeps to its mesh', async () => {
  const { put, api } = await start();
  await put('web', 'web-3', { namespace: 'shop' });
  await put('web', 'web-4', { mesh: 'other/mesh' });
  expect(await idsIn(api, 'health/service/WEB?consistent')).toEqual(['web-1', 'web-2']);
  expect(await idsIn(api, 'health/service/web?tag=Primary&dc=dc1&stale')).toEqual(['web-1']);
  expect(await idsIn(api, 'health/service/web?node-meta=zone:a')).toEqual(['web-2']);
  expect(await idsIn(api, 'health/service/web?filter=Service.Tags+is+empty')).toEqual(['web-2']);
  expect(await idsIn(api, 'health/service/web?ns=shop')).toEqual(['web-3']);
  expect((await ask(api, 'catalog/services?filter=primary+in+ServiceTags')).body).toEqual({ web: ['primary'] });
  expect((await ask(api, 'catalog/nodes')).body.map(({ Node }) => Node)).toEqual(['db-1', 'vm-1', 'vm-2']);
});

it('wakes a blocking query only when its own result changes', async () => {
  const { put, api } = await start();
  const paths = [
    'health/service/web',
    'catalog/service/web',
    'catalog/services',
    'health/service/new',
    'catalog/nodes',
  ];
  const first = await Promise.all(paths.map((path) => ask(api, path)));
  const [health, catalog, services, absent, nodes] = paths.map((path, at) =>
    ask(api, `${path}?index=${first[at].index}`),
  );
  await expect.poll(() => waiting(api)).toBe(5);

  await put('db', 'db-1', UNREADY);
  await put('web', 'web-2', { agent: 'vm-2', locality: 'eu/a', ...UNREADY });
  expect((await health).index).toBeGreaterThan(first[0].index);
  expect(await waiting(api)).toBe(4);
  await put('new', 'new-1', { agent: 'vm-1' });
  expect(Object.keys((await services).body)).toEqual(['db', 'new', 'web']);
  expect((await absent).body).toHaveLength(1);
  await put('web', 'web-2', { agent: 'vm-2', state: 'removed' });
  expect((await catalog).body).toHaveLength(1);
  expect((await nodes).body).toHaveLength(2);
});

it('gives the same index when the wait ends, and its own for one that it never gave', async () => {
  const { put, api } = await start();
  const { index, headers } = await ask(api, 'catalog/services');
  expect(Object.fromEntries(headers)).toMatchObject({ 'x-consul-knownleader': 'true', 'x-consul-lastcontact': '0' });
  await put('db', 'db-1', UNREADY);
  expect((await ask(api, `catalog/services?index=${index}&wait=20ms&consistent`)).index).toBe(index);
  expect((await ask(api, 'catalog/services?index=1')).index).toBeGreaterThan(index);
  expect((await ask(api, `catalog/services?index=${index + 1000}&wait=20ms`)).index).toBeLessThan(index + 1000);
});

it('gives no lower index on another replica, nor on a store that is made anew', async () => {
  const { nats, put, api } = await start();
  await put('web', 'web-2', { state: 'removed' });
  await put('db', 'db-1', UNREADY);
  const { index } = await ask(api, 'health/service/web?consistent');
  expect((await ask(await startApi(nats), 'health/service/web')).index).toBe(index);
  expect((await ask((await start()).api, 'health/service/web')).index).toBeGreaterThan(index);
});

it('answers at once a client that has seen a passing change on another replica', async () => {
  const { nats, put, api } = await start();
  const other = await startApi(nats);
  await ask(api, 'health/service/db');
  await put('db', 'db-1', UNREADY);
  const { index } = await ask(other, 'health/service/db?consistent');
  await put('db', 'db-1');
  expect((await ask(api, `health/service/db?consistent&index=${index}`)).body[0].Checks).toEqual([]);
});

it('goes on answering without the bus, and says so', async () => {
  const { nats, api } = await start();
  const { index } = await ask(api, 'health/service/web');
  await nats.stop();
  await expect
    .poll(async () => (await ask(api, 'health/service/web')).headers.get('x-consul-knownleader'))
    .toBe('false');
  expect(await idsIn(api, 'health/service/web?passing')).toEqual(['web-1', 'web-2']);
  expect((await ask(api, `health/service/web?index=${index + 9}&wait=10ms`)).status).toBe(503);
});

it('answers those who wait when it is stopped', async () => {
  const { api } = await start();
  const answer = ask(api, `health/service/web?index=${(await ask(api, 'health/service/web')).index}`);
  await expect.poll(() => waiting(api)).toBe(1);
  await api.stop();
  expect((await answer).body).toHaveLength(2);
});

it("refuses an agent's read while a thousand are under way", async () => {
  const { nats, api } = await start();
  const bus = await connectTo(nats, { namespace: 'default', name: 'vm-1' });
  const url = `/v1/health/service/web?index=${(await ask(api, 'health/service/web')).index}`;
  const read = () => call(bus, agentCalls.readConsul, ConsulRead.create({ url, waitMs: 60_000 }));
  await expect(Promise.race(Array.from({ length: 1001 }, read))).rejects.toThrow('has 1000 reads under way');
});

it('refuses what it cannot answer, and says why', async () => {
  const { api } = await start();
  for (const [path, status, cause, init] of [
    ['kv/a', 501, 'no key-value store'],
    ['kv/a', 501, 'no key-value store', { method: 'PUT' }],
    ['session/create', 501, 'no sessions', { method: 'PUT' }],
    ['health/connect/web', 501, 'no Connect'],
    ['acl/tokens', 501, 'muster token create'],
    ['agent/service/register', 501, '--consul-api', { method: 'PUT' }],
    ['catalog/nodes', 405, 'use GET', { method: 'POST' }],
    ['catalog/nodes', 403, 'another site', { headers: { origin: 'http://example.com' } }],
    ['health/service/absent?filter=Service.Port>1', 400, 'filter: '],
    ['health/service/', 400, 'lacks a name'],
    ['health/service/%zz', 400, 'not validly encoded'],
    ['health/service/web?passing=maybe', 400, 'not true or false'],
    ['health/service/web?index=x', 400, 'Invalid index'],
    ['health/service/web?wait=5', 400, 'Invalid wait'],
    ['health/service/web?dc=dc2', 500, 'No path to datacenter'],
    ['health/service/web?peer=x', 400, 'leave it out'],
    ['health/service/web?ns=*', 400, 'not a namespace'],
    ['health/state/fine', 400, 'not a state'],
    ['nothing', 404, 'no route'],
  ]) {
    expect(await ask(api, path, init), path).toMatchObject({ status, body: expect.stringContaining(cause) });
  }
});
