import { spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { subscriptionConsumer } from '@muster/contracts';
import { natsBinary, onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect as connectToNats } from '@nats-io/transport-node';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';
import { manifest, quick } from './support/scenarios.ts';
import { createToken } from './support/secrets.ts';

const SERVER_AUTH = '1.3.6.1.5.5.7.3.1';
const SIGNING_KEY = 'a-signing-key';

let fleet;
const tokens = {};
const token = (role, rest?) => createToken(fleet, role, rest);
const inShop = { namespaces: ['shop'] };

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
  const guest = await fleet.muster('token create --role operator -n shop --mesh edge/prod'.split(' '));
  Object.assign(tokens, {
    reader: await token('reader', inShop),
    operator: await token('operator', inShop),
    guest: guest.stdout.trim(),
    worker: (await fleet.muster('token create --subscription all -n shop'.split(' '))).stdout.trim(),
    chief: await token('operator'),
    auditor: await token('reader'),
    agent: await token('agent'),
  });
  const contentOf = (namespace) => [
    manifest(
      'Workload',
      `${namespace}-1`,
      { service: namespace, address: '192.0.2.1', ports: { http: 80 } },
      { namespace },
    ),
    manifest('Webhook', 'hook', { url: 'http://127.0.0.1:9', secret: SIGNING_KEY }, { namespace }),
  ];
  await fleet.apply(['shop', 'secret'].flatMap(contentOf));
  for (const namespace of ['shop', 'secret'])
    await send('chief', `PUT /v1/namespaces/${namespace}/subscriptions/all`, {});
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
  ['reader', `POST ${SHOP}/subscriptions/all/pull`, {}, 403, 'token create --subscription all -n shop'],
  ['reader', `POST ${SHOP}/subscriptions/all/ack`, { receipt: 'a' }, 403, 'not made for the subscription all'],
  ['worker', `POST ${SHOP}/subscriptions/all/pull`, {}, 200, 'shop-1'],
  ['worker', `POST ${SHOP}/subscriptions/other/pull`, {}, 403, 'not made for the subscription other'],
  ['worker', `DELETE ${SHOP}/subscriptions/all`, undefined, 403, 'needs the role operator'],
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

it("closes every route to a caller without a token, to an agent's, and in another namespace", async () => {
  const { paths } = await (await send(undefined, 'GET /openapi.json')).json();
  const lines = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, 'secret')}`),
  );
  const notAnswered = async (status, who, asked) => {
    const statuses = await Promise.all(asked.map(async (line) => (await send(who, line)).status));
    return asked.filter((_, index) => statuses[index] !== status);
  };
  const closed = lines.filter((line) => !/^GET \/($|healthz|metrics$|console\/|openapi\.json$)/.test(line));
  // The bulk routes have their namespaces in the body.
  const foreign = closed.filter((line) => line.includes('secret') || !/^GET|^POST \/v1\/(apply|delete)$/.test(line));
  const writes = closed.filter((line) => !line.startsWith('GET'));
  expect(foreign).toContain('POST /v1/namespaces/secret/subscriptions/secret/pull');
  expect(await notAnswered(401, undefined, closed)).toEqual([]);
  expect(await notAnswered(403, 'agent', closed)).toEqual([]);
  expect(await notAnswered(403, 'operator', foreign)).toEqual([]);
  // Those that take a receipt find fault with the missing body first.
  expect((await notAnswered(403, 'auditor', writes)).filter((line) => !/\/(ack|extend|release)$/.test(line))).toEqual(
    [],
  );
});

it('holds each item of a bulk write to its own rights, and records it', async () => {
  const items = [
    manifest('Workload', 'bulk', {}, { namespace: 'shop' }),
    manifest('Workload', 'secret-1', {}, { namespace: 'secret' }),
    manifest('Namespace', 'shop', {}, { namespace: 'shop' }),
    manifest('Webhook', 'hook', { url: 'http://127.0.0.1:9' }, { namespace: 'shop' }),
    manifest('Workload', 'No Name', {}, { namespace: 'shop' }),
    null,
  ];
  const refused = [403, 403, 403, 400, 400].map((status) => ({ problem: { status } }));
  for (const [verb, outcome] of Object.entries({ apply: 'created', delete: 'deleted' })) {
    const answer = await (await send('operator', `POST /v1/${verb}`, { items })).json();
    expect(answer).toMatchObject({ items: [{ outcome }, ...refused] });
  }
  const audit = await (await send('operator', 'GET /v1/audit')).json();
  expect(audit.items.filter(({ change }) => change.includes('bulk'))).toMatchObject([
    { namespace: 'shop', operation: 'putWorkload', change: 'created Workload bulk' },
    { namespace: 'shop', operation: 'deleteWorkload', change: 'deleted Workload bulk' },
  ]);
});

const LISTS = ['health', 'services', 'workloads', 'namespaces', 'sd/prometheus', 'subscriptions', 'webhooks'];

it.each(LISTS)('shows a reader only its own %s', async (what) => {
  const textFor = async (who) => (await send(who, `GET /v1/${what}`)).text();
  await expect.poll(() => textFor('chief')).toMatch(/"secret".*"shop"|"shop".*"secret"/);
  expect(await textFor('reader')).toContain('"shop"');
  expect(await textFor('reader')).not.toMatch(new RegExp(`secret(?!":)|${SIGNING_KEY}`));
});

it('ends a stream when its token is revoked, and says why from then on', async () => {
  const reader = await token('reader', inShop);
  await expect.poll(async () => (await send(reader, 'GET /v1/health')).text()).toContain('shop-1');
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

it('gives no event to a pull whose token was revoked while it waited', async () => {
  const reader = await token('reader', { subscriptions: ['late'] });
  await send('chief', `PUT ${SHOP}/subscriptions/late`, { workload: 'late' });
  const pull = send(reader, `POST ${SHOP}/subscriptions/late/pull`, { wait: '1m' });
  const connection = await connectToNats({ servers: fleet.nats.url, ...fleet.secrets.loginOf('gateway') });
  onCleanup(() => connection.close());
  const { consumers } = await jetstreamManager(connection, { checkAPI: false });
  await expect
    .poll(() => consumers.info('MUSTER_HEALTH', subscriptionConsumer('shop', 'late')))
    .toMatchObject({ num_waiting: 1 });
  await send(fleet.env.MUSTER_TOKEN, `DELETE /v1/tokens/${reader.split('_')[1]}`);
  await send('chief', `PUT ${SHOP}/workloads/late`, { spec: { address: '192.0.2.1' } });
  expect((await pull).status).toBe(401);
});

it('says when a token has expired', async () => {
  const brief = await token('reader', { ttl: '1ms' });
  await expect
    .poll(async () => (await send(brief, 'GET /v1/health')).json())
    .toMatchObject({ status: 401, detail: expect.stringContaining('expired at') });
});

it('does not repeat a token that is given in place of a name', async () => {
  const response = await send('operator', `DELETE ${SHOP}/workloads/${tokens.reader}`);
  const answer = await response.text();
  expect([response.status, answer.includes('muster_…'), answer.includes(tokens.reader)]).toEqual([400, true, false]);
});

it('logs who asked for a write, and no secret', async () => {
  await send('operator', `DELETE ${SHOP}/workloads/none`);
  const gateway = fleet.service('gateway');
  await gateway.waitForLine(`"caller":"token/${tokens.operator.split('_')[1]}","method":"DELETE"`);
  const auth = fleet.service('auth');
  await auth.waitForLine(`"token":"${tokens.operator.split('_')[1]}","role":"operator"`);
  const lines = [gateway, auth, fleet.service('remediation')].flatMap(({ lines }) => lines);
  expect(lines.join()).not.toMatch(new RegExp(`muster_\\w{12}_|${SIGNING_KEY}`));
});

it('logs a write whose caller hangs up before the answer', async () => {
  const socket = connect(Number(new URL(fleet.url).port), '127.0.0.1').resume();
  socket.end(`DELETE ${SHOP}/workloads/hasty HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${tokens.operator}\r\n\r\n`);
  await once(socket, 'close');
  await expect.poll(() => fleet.service('gateway').lines.join()).toContain('/workloads/hasty"');
});

it.each([
  { asked: { role: 'agent' }, hours: 24 },
  { asked: { role: 'agent', ttl: '1h' }, hours: 1 },
  { asked: { role: 'agent', ttl: 'never' }, hours: NaN },
  { asked: { role: 'reader' }, hours: NaN },
])('gives a token of $asked an end after $hours hours', async ({ asked, hours }) => {
  const { created, expires } = await fleet.client().createToken(asked);
  expect((Date.parse(expires) - Date.parse(created)) / 3_600_000).toBe(hours);
});

it('serves HTTPS', async () => {
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => join(fleet.secrets.folder, 'gateway', name));
  const { url } = await fleet.startService('gateway', { args: ['--tls-cert', cert, '--tls-key', key], ready: false });
  const get = (...flags) => fleet.muster(['get', 'workloads', '-A', '--url', url, ...flags]);
  expect((await get()).stderr).toContain('set MUSTER_CA');
  expect((await get('--ca', key)).stderr).toContain('it holds no certificate; name ca.crt');
  await expect.poll(async () => (await get('--ca', fleet.secrets.caFile)).stdout).toContain('shop-1');
});

it('takes tokens beyond loopback only over TLS, or behind a proxy that provides it', async () => {
  const tls = [
    `--tls-cert=${fleet.secrets.folder}/gateway/tls.crt`,
    `--tls-key=${fleet.secrets.folder}/gateway/tls.key`,
  ];
  // The address is not this machine's, so a gateway that may listen there finds that it cannot.
  const start = (...args) => fleet.startService('gateway', { args: ['--host', '192.0.2.1', ...args] });
  await expect(start()).rejects.toThrow(/plain HTTP.*--tls-cert.*--behind-tls-proxy/);
  for (const flags of [tls, ['--behind-tls-proxy']]) await expect(start(...flags)).rejects.toThrow('cannot listen');
});

it("makes the gateway's certificate for serving the gateway alone", () => {
  const certificate = new X509Certificate(readFileSync(join(fleet.secrets.folder, 'gateway/tls.crt')));
  expect(certificate.keyUsage).toEqual([SERVER_AUTH]);
  expect(certificate.verify(new X509Certificate(fleet.secrets.credentialsOf('auth').ca).publicKey)).toBe(false);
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

it('writes a cluster and a limit in a form that NATS accepts', async () => {
  const folder = join(tempDir(), 'secrets');
  expect((await muster(['init', folder, '--nats-cluster', 'a,b'])).stderr).toContain('name three or more');
  expect((await muster(['init', folder, '--store-gb', '2G'])).stderr).toContain('not a number of gigabytes');
  await muster(['init', folder, '--nats-cluster', 'a,b,c', '--store-gb', '2']);
  const file = join(folder, 'nats/nats.conf');
  expect(readFileSync(file, 'utf8')).toMatch(/"max_file": 2000000000[^]*@c:6222|@c:6222[^]*"max_file": 2000000000/);
  expect(spawnSync(natsBinary(), ['-t', '--config', file]).status).toBe(0);
});

it.each([
  ['membership --host 0.0.0.0', 'without credentials'],
  ['membership --credentials /no/such/file', '--credentials: cannot use /no/such/file'],
])('refuses to serve %s', async (words, message) => {
  expect(await muster(['serve', ...words.split(' ')])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

it("hides a check's credentials from everyone, in its messages too, and keeps them when that is applied", async () => {
  const server = await startHttpServer();
  const httpHeaders = [{ name: 'Authorization', value: 'Bearer hunter2' }];
  const checks = [
    quick('up', { httpGet: { port: server.port, path: '/up?key=hunter2', httpHeaders } }),
    quick('echo', { exec: { command: ['sh', '-c', 'echo cannot reach db://me:hunter2@db; exit 1'] } }),
  ];
  await fleet.apply(manifest('WorkloadGroup', 'guarded', { checks: checks.slice(0, 1) }));
  await fleet.startAgent({
    name: 'vm-1',
    workloads: [
      { name: 'own', address: '127.0.0.1', checks: checks.slice(1) },
      { name: 'member', address: '127.0.0.1', group: 'guarded' },
    ],
  });
  await expect.poll(() => fleet.health('own')?.reason).toContain('cannot reach db://me:');
  const read = async (path) => (await send(fleet.env.MUSTER_TOKEN, `GET /v1/${path}`)).text();
  const shown = await Promise.all(['workloads', 'workloadgroups', 'health', 'agents'].map(read));
  expect(shown.join().match(/.{0,80}hunter2/g)).toBeNull();
  expect(fleet.health('own').reason).toContain('db://me:(hidden)@db');

  const home = 'namespaces/default/workloadgroups';
  const { spec } = JSON.parse(await read(`${home}/guarded`));
  expect(spec.checks[0].httpGet).toMatchObject({ path: '/up?key=(hidden)', httpHeaders: [{ value: '(hidden)' }] });
  const put = (name) => send('chief', `PUT /v1/${home}/${name}`, { spec });
  expect((await put('guarded')).headers.get('muster-outcome')).toBe('unchanged');
  expect(await (await put('copy')).text()).toContain('write the real value');
  spec.checks[0].httpGet.path = '/ready?key=(hidden)';
  await put('guarded');
  await expect
    .poll(() => server.requests.at(-1))
    .toMatchObject({ url: '/ready?key=hunter2', headers: { authorization: 'Bearer hunter2' } });
});
