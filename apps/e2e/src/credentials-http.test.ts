import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { muster, startFleet } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { manifest } from './support/fleet.ts';

let fleet;
const tokens = {};
const token = async (...flags) => (await fleet.muster(['token', 'create', ...flags])).stdout.trim();

function send(who, line, body) {
  const [method, path] = line.split(' ');
  const headers = {
    ...(who && { authorization: `Bearer ${tokens[who] ?? who}` }),
    ...(body && { 'content-type': 'application/json' }),
  };
  return fetch(fleet.url + path, { method, headers, body: body && JSON.stringify(body) });
}

beforeAll(async () => {
  fleet = await startFleet({ secured: true });
  const flags = {
    reader: 'reader -n shop',
    operator: 'operator -n shop',
    guest: 'operator -n shop --mesh edge/prod',
    chief: 'operator',
    agent: 'agent',
  };
  await Promise.all(
    Object.entries(flags).map(async ([name, words]) => (tokens[name] = await token('--role', ...words.split(' ')))),
  );
  const workloadIn = (namespace) =>
    manifest('Workload', `${namespace}-1`, { service: namespace, address: '192.0.2.1' }, { namespace });
  await fleet.apply([workloadIn('shop'), workloadIn('secret')]);
});

const SHOP = '/v1/namespaces/shop';
const member = manifest('MeshMember', 'default', { meshRef: { namespace: 'edge', name: 'prod' } });
const roll = (spec) => manifest('MemberRoll', 'default', spec);

it.each([
  [undefined, 'GET /v1/health', undefined, 401, 'no bearer token'],
  ['nonsense', 'GET /v1/health', undefined, 401, 'the token is not known'],
  ['agent', 'GET /v1/health', undefined, 403, 'needs the role reader'],
  ['reader', 'GET /v1/namespaces/secret/workloads', undefined, 403, 'no rights in the namespace secret'],
  [
    'reader',
    'GET /v1/namespaces/secret/workloads/secret-1/history',
    undefined,
    403,
    'no rights in the namespace secret',
  ],
  ['reader', 'GET /v1/namespaces/secret', undefined, 403, 'no rights in the namespace secret'],
  ['reader', 'GET /v1/events?namespace=secret', undefined, 403, 'no rights in the namespace secret'],
  ['reader', `DELETE ${SHOP}/workloads/shop-1`, undefined, 403, 'needs the role operator'],
  ['operator', 'POST /v1/repairs/pause', {}, 403, 'concerns every namespace'],
  ['operator', 'PUT /v1/namespaces/shop', manifest('Namespace', 'shop', {}), 403, 'concerns every namespace'],
  ['operator', `PUT ${SHOP}/meshmembers/default`, member, 403, 'may not use the mesh edge/prod'],
  [
    'operator',
    `PUT ${SHOP}/memberrolls/default`,
    roll({ members: ['secret'] }),
    403,
    'no rights in the namespace secret',
  ],
  ['operator', `PUT ${SHOP}/memberrolls/default`, roll({ members: ['*'] }), 403, 'by label or pattern'],
  ['guest', `PUT ${SHOP}/meshmembers/default`, member, 201, 'prod'],
  [
    'chief',
    `PUT ${SHOP}/webhooks/x`,
    manifest('Webhook', 'x', { url: 'http://127.0.0.1:9' }),
    403,
    'needs the role admin',
  ],
  ['chief', 'GET /v1/tokens', undefined, 403, 'needs the role admin'],
  ['chief', 'POST /v1/repairs/pause', {}, 200, '"by":"token/'],
  [undefined, 'GET /healthz', undefined, 200, 'ok'],
])('answers %s for %s', async (who, line, body, status, words) => {
  const response = await send(who, line, body);
  expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(words)]);
});

it.each(['health', 'services', 'workloads', 'namespaces'])('shows a reader only its own %s', async (what) => {
  const textFor = async (who) => (await send(who, `GET /v1/${what}`)).text();
  await expect.poll(() => textFor('chief')).toMatch(/"secret".*"shop"/);
  expect(await textFor('reader')).toContain('"shop"');
  expect(await textFor('reader')).not.toContain('secret');
});

it('ends a stream when its token is revoked, and says why from then on', async () => {
  const reader = await token('--role', 'reader', '-n', 'shop');
  const streams = await Promise.all(['events', 'workloads?watch=true'].map((path) => send(reader, `GET /v1/${path}`)));
  await fleet.apply(manifest('Workload', 'secret-2', { address: '192.0.2.1' }, { namespace: 'secret' }));
  await fleet.muster(['token', 'revoke', reader]);
  for (const text of await Promise.all(streams.map((stream) => stream.text()))) {
    expect([text.includes('shop-1'), text.includes('secret')]).toEqual([true, false]);
  }
  expect((await fleet.muster(['get', 'health', '--token', reader])).stderr).toContain('was revoked at');
  expect((await fleet.muster(['token', 'list'])).stdout).toMatch(
    new RegExp(`${reader.split('_')[1]} +reader +shop +revoked`),
  );
});

it('says when a token has expired', async () => {
  const brief = await token('--role', 'reader', '--ttl', '1ms');
  await expect
    .poll(async () => (await send(brief, 'GET /v1/health')).json())
    .toMatchObject({ status: 401, detail: expect.stringContaining('expired at') });
});

it('logs who asked for a write, and no secret', async () => {
  await send('operator', `DELETE ${SHOP}/workloads/none`);
  const { process } = fleet.service('gateway');
  await process.waitForLine(`"caller":"token/${tokens.operator.split('_')[1]}","method":"DELETE"`);
  expect(process.lines.join()).not.toMatch(/muster_\w{12}_/);
});

it('serves HTTPS', async () => {
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => join(fleet.secrets.folder, 'gateway', name));
  const { url } = await fleet.startService('gateway', { args: ['--tls-cert', cert, '--tls-key', key], ready: false });
  const get = (...flags) => fleet.muster(['get', 'workloads', '-A', '--url', url, ...flags]);
  expect((await get()).stderr).toContain('set MUSTER_CA');
  await expect.poll(async () => (await get('--ca', fleet.secrets.caFile)).stdout).toContain('shop-1');
});

it('keeps credentials private, and never overwrites them', async () => {
  const file = join(fleet.secrets.folder, 'admin/token');
  const before = readFileSync(file, 'utf8');
  expect(await muster(['init', fleet.secrets.folder])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not empty'),
  });
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o077]).toEqual([before, 0]);
});

it.each([
  ['membership --host 0.0.0.0', 'without credentials'],
  ['auth --port 0', '--credentials is required'],
  ['membership --credentials /no/such/file', '--credentials: cannot use /no/such/file'],
])('refuses to serve %s', async (words, message) => {
  expect(await muster(['serve', ...words.split(' ')])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
