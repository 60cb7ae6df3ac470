import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { problem, send } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { gateway as service } from '../index.ts';
import { startGateway } from '../test/gateway.ts';

let gateway;
const served = [];
beforeAll(async () => {
  const listen = ({ fastify }) => fastify.addHook('onRoute', ({ method, url }) => served.push(`${method} ${url}`));
  subscribe('fastify.initialization', listen);
  gateway = await startGateway({ env: { MUSTER_MAX_STREAMS: '1', MUSTER_MAX_SUBSCRIPTIONS: '1' } });
  unsubscribe('fastify.initialization', listen);
});

const spec = { service: 'web', address: '192.0.2.1' };
const ask = (line, body?, headers?) => send(gateway, line, body, headers);

it('describes every route that it has, each with a name of its own', async () => {
  const { paths } = (await ask('GET /openapi.json')).body;
  const operations = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({
      operationId,
      line: `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`,
    })),
  );
  const endpoints = ['healthz', 'healthz/:check', 'healthz/ready', 'healthz/ready/:check', 'metrics'];
  const all = [...served.filter((route) => !route.startsWith('HEAD')), ...endpoints.map((path) => `GET /${path}`)];
  expect(operations.map(({ line }) => line).sort()).toEqual(all.sort());
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(all.length);
});

it.each(['GET', 'HEAD'])('takes an empty filter in a %s for none', async (method) => {
  expect((await ask(`${method} /v1/health?service=`)).status).toBe(200);
});

describe('a wrong request', () => {
  const A = '/v1/namespaces/wrong/workloads/a';

  it.each([
    ['GET /v1/nothing', undefined, 404, /no route/],
    [`GET ${A}/history`, undefined, 404, /no Workload wrong\/a/],
    [`PUT ${A}/checks/up?manger=cron`, { status: 'fine' }, 400, /^manger: .*did you mean manager\?$/],
    ['PUT /v1/namespaces/Wrong/workloads/a/checks/up?manger=cron', {}, 400, /^namespace: [^\n]*$/],
    ['POST /v1/apply', { items: Array(1001).fill({}) }, 400, /^items: .*at most 1000/],
    ['GET /v1/whoami?verbose=1', undefined, 400, /^verbose: is not a known field; remove it/],
    ['GET /v1/events?since=soon', undefined, 400, /^since: "soon"/],
    [`POST ${A}`, {}, 405, /use GET, HEAD, PUT, DELETE/],
    ['PUT /v1/namespaces/wrong/agents/a', {}, 405, /does not take PUT/],
    ['GET /v1/health?state=sick', undefined, 400, /^state: "sick" is not a state/],
    ['GET /v1/health?state=dead&state=unready', undefined, 400, /^state: is given more than once/],
    ['GET /v1/health?servce=web', undefined, 400, /did you mean service/],
    ['GET /v1/events?labelSelector=a%20in%20(', undefined, 400, /^labelSelector: /],
    ['GET /v1/events?service=*', undefined, 400, /^service: /],
    ['GET /v1/events?mesh=default', undefined, 400, /NAMESPACE\/NAME/],
    ['GET /v1/namespaces/a/workloads?namespace=b', undefined, 400, /does not agree with the path/],
    ['GET /v1/namespaces/wrong/workloads/%3E/history', undefined, 400, /^name: /],
    ['GET /v1/namespaces/wrong/workloads/100%', undefined, 400, /not validly encoded/],
    [`PUT ${A}?manager=agent/vm-1`, { spec }, 400, /^manager: is an agent's name/],
    [`PUT ${A}?manager=muster/membership`, { spec }, 400, /^manager: marks what Muster generates/],
    [`PUT ${A}`, '{"spec":', 400, /not JSON/],
    [`PUT ${A}`, [], 400, /no JSON object/],
    [`PUT ${A}`, { kind: 'Maintenance' }, 400, /^kind: does not agree/],
    [`PUT ${A}`, { metadata: { name: 'b' }, spec }, 400, /^metadata.name: does not agree/],
    [`PUT ${A}/checks/up`, { status: 'fine' }, 400, /^status: .*passing/],
    [`PUT ${A}/checks/up`, { status: 'passing', ttl: '0s' }, 400, /^ttl: is zero/],
  ])('%s %j gets %i', async (line, body, status, detail) => {
    expect(await ask(line, body)).toMatchObject(problem(status, status === 404 ? 'not-found' : 'invalid', detail));
  });

  it('is told every wrong field', async () => {
    const { body } = await ask(`PUT ${A}`, { spec: { adress: 'x', ports: { http: 70_000 } } });
    expect(body.errors.map(({ field }) => field).sort()).toEqual(['spec.adress', 'spec.ports.http']);
  });

  it('is told of a body that is too large or of another type', async () => {
    const tooLarge = await ask(`PUT ${A}`, '', { 'content-length': 2 ** 20 + 1 });
    expect(tooLarge).toMatchObject(problem(413, 'invalid', /within 1 MiB/));
    const form = await ask(`PUT ${A}`, '{}', { 'content-type': 'application/x-www-form-urlencoded' });
    expect(form).toMatchObject(problem(415, 'invalid', /Content-Type: application\/json/));
  });
});

describe('without credentials', () => {
  it('refuses a foreign Host or Origin, but answers probes by any name', async () => {
    const path = '/v1/namespaces/guarded/workloads';
    const host = { host: 'shop.example' };
    expect(await ask('GET /v1/health', undefined, host)).toMatchObject(problem(403, 'forbidden', /--allowed-hosts/));
    const fromPage = await ask(`PUT ${path}/a`, { spec }, { origin: 'https://shop.example' });
    expect(fromPage).toMatchObject(problem(403, 'forbidden', /Origin/));
    expect((await ask(`GET ${path}`, undefined, { origin: gateway.url })).body).toEqual({ items: [] });
    expect((await ask('GET /healthz/ready', undefined, host)).status).toBe(200);
  });

  it('does not listen beyond loopback', () => {
    expect(() => service.prepare({ host: '0.0.0.0' }, {})).toThrow(
      expect.objectContaining({ code: 'usage', message: expect.stringContaining('--insecure-no-auth') }),
    );
  });
});

it('refuses one event stream too many, until another ends', async () => {
  const open = () => fetch(`${gateway.url}/v1/events?service=none`);
  const [first, second] = [await open(), await open()];
  expect([first.status, second.status]).toEqual([200, 503]);
  expect((await second.json()).detail).toContain('raise its --max-streams');
  await first.body.cancel();
  await expect.poll(async () => (await open()).status).toBe(200);
});

it('refuses one durable subscription too many', async () => {
  const put = (name) => send(gateway, `PUT /v1/subscriptions/${name}`, {});
  expect([await put('a'), await put('b'), await put('a')]).toMatchObject([
    { status: 201 },
    { status: 409, body: { detail: expect.stringContaining('--max-subscriptions') } },
    { status: 200 },
  ]);
});
