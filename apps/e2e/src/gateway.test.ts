import { beforeAll, describe, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { listenTo, problem, send, workloadsIn } from './support/http.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet({ services: ['registration', 'health-aggregation', 'membership', 'gateway'] });
});

const spec = { service: 'web', address: '192.0.2.1' };
const ask = (line, body?, headers?) => send(fleet, line, body, headers);
const itemsAt = async (path) => (await ask(`GET ${path}`)).body.items;
const namesAt = async (path) => (await itemsAt(path)).map((item) => item.workload ?? item.metadata.name);
const outcome = (status, word) => ({ status, headers: { 'muster-outcome': word } });

describe('resources', () => {
  it.each([
    { plural: 'workloads', first: spec, second: { ...spec, weight: 2 } },
    { plural: 'workloadgroups', first: { template: {} }, second: { template: { service: 'web' } } },
  ])('creates, replaces and deletes $plural, and shows each write at once', async ({ plural, first, second }) => {
    const path = `/v1/namespaces/crud/${plural}/a.b`;
    const created = await ask(`PUT ${path}`, { spec: first });
    expect(created).toMatchObject({ ...outcome(201, 'created'), body: { status: { managedBy: 'manifest' } } });
    expect(await ask(`PUT ${path}`, { spec: first })).toMatchObject(outcome(200, 'unchanged'));
    expect(await ask(`PUT ${path}`, { spec: second })).toMatchObject(outcome(200, 'configured'));
    const metadata = { name: 'a.b', namespace: 'crud', uid: created.body.metadata.uid, generation: 2 };
    expect((await ask(`GET ${path}`)).body).toMatchObject({ apiVersion: 'muster.dev/v1', metadata, spec: second });
    expect(await namesAt(`/v1/${plural}?namespace=crud`)).toEqual(['a.b']);
    expect(await ask(`DELETE ${path}`)).toMatchObject({ ...outcome(200, 'deleted'), body: { metadata } });
    expect(await ask(`GET ${path}`)).toMatchObject(problem(404, 'not-found', /crud\/a\.b/));
    expect(await ask(`DELETE ${path}`)).toMatchObject(problem(404, 'not-found', /crud\/a\.b/));
  });

  it('stores nothing in a dry run, even one that is asked for without a value', async () => {
    const { path, add } = workloadsIn(fleet, 'dry');
    await add('a');
    expect(await ask(`PUT ${path}/b?dryRun=true`, { spec })).toMatchObject(outcome(201, 'created'));
    expect(await ask(`DELETE ${path}/a?dryRun=true`)).toMatchObject(outcome(200, 'deleted'));
    expect(await ask(`DELETE ${path}/a?dryRun`)).toMatchObject(problem(400, 'invalid', /^dryRun: .*true/));
    expect(await namesAt(path)).toEqual(['a']);
  });

  it("leaves a resource to its manager until it is taken over, but takes another's check", async () => {
    const path = '/v1/namespaces/owned/workloads/a';
    await ask(`PUT ${path}?manager=terraform`, { spec });
    expect(await ask(`PUT ${path}`, { spec })).toMatchObject(problem(409, 'conflict', /managed by terraform/));
    expect(await ask(`DELETE ${path}`)).toMatchObject(problem(409, 'conflict', /managed by terraform/));
    expect((await ask(`PUT ${path}/checks/backup?manager=cron`, { status: 'passing', role: 'advisory' })).status).toBe(
      204,
    );
    expect((await ask(`PUT ${path}?takeOver=true`, { spec })).body.status.managedBy).toBe('manifest');
  });

  it('lets one of several writers with the same resourceVersion win', async () => {
    const path = '/v1/namespaces/race/workloads/a';
    const { body } = await ask(`PUT ${path}`, { spec });
    const writes = [2, 3, 4].map((weight) => ask(`PUT ${path}`, { ...body, spec: { ...spec, weight } }));
    const answers = await Promise.all(writes);
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    const { metadata, spec: won } = answers.find(({ status }) => status === 200).body;
    expect((await ask(`GET ${path}`)).body).toMatchObject({ metadata, spec: won });
  });

  it('deletes only the version that is named, and brings nothing back that was deleted since it was read', async () => {
    const path = '/v1/namespaces/gone/workloads/a';
    const { body: first } = await ask(`PUT ${path}`, { spec });
    const { body: second } = await ask(`PUT ${path}`, { spec: { ...spec, weight: 2 } });
    const remove = (version) => ask(`DELETE ${path}?resourceVersion=${version}`);
    expect(await remove('')).toMatchObject(problem(400, 'invalid', /^resourceVersion: /));
    expect(await remove(first.metadata.resourceVersion)).toMatchObject(problem(409, 'conflict', /has changed since/));
    expect(await remove(second.metadata.resourceVersion)).toMatchObject(outcome(200, 'deleted'));
    expect(await ask(`PUT ${path}`, second)).toMatchObject(problem(409, 'conflict', /does not exist/));
    expect((await ask(`GET ${path}`)).status).toBe(404);
  });

  it('watches: the list, then changes of spec and health, and what leaves the filter as deleted', async () => {
    const { path, add, set } = workloadsIn(fleet, 'watched');
    await Promise.all([add('a', {}, { tier: 'front' }), add('b', {}, { tier: 'front' }), add('other')]);
    const watch = await listenTo(fleet, `${path}?watch=true&labelSelector=tier%3Dfront`);
    await set('other', 'failing');
    await set('a', 'failing');
    await add('b');
    await ask(`DELETE ${path}/a`);
    await expect.poll(() => watch.events.at(-1)?.line).toMatch(/^deleted a/);
    expect(await watch.until('deleted b healthy')).toEqual([
      ...['changed a healthy', 'changed b healthy', 'synced'],
      ...['changed a unready', 'deleted b healthy'],
    ]);
  });
});

describe('health', () => {
  it('filters workloads and their health alike, and totals services', async () => {
    const { path, add, set } = workloadsIn(fleet, 'shop');
    await Promise.all([add('b'), add('a', {}, { tier: 'front' }), add('c', { service: 'db.main' })]);
    await set('b', 'failing');
    for (const [query, names] of Object.entries({
      'service=': ['a', 'b', 'c'],
      'service=db.main': ['c'],
      'workload=b': ['b'],
      'state=unready,dead': ['b'],
      'service=web&labelSelector=!tier': ['b'],
      'agent=vm-1': [],
    })) {
      expect(await namesAt(`/v1/health?namespace=shop&${query}`), query).toEqual(names);
      expect(await namesAt(`${path}?${query}`), query).toEqual(names);
    }
    await expect
      .poll(() => itemsAt('/v1/services?namespace=shop&service=web'))
      .toMatchObject([{ total: 2, routable: 1, states: { healthy: 1, unready: 1 } }]);
  });

  it("keeps a workload's history after it is removed", async () => {
    const { path, add, set, remove } = workloadsIn(fleet, 'past');
    await add('a');
    await set('a', 'warning');
    await remove('a');
    expect(await itemsAt(`${path}/a/history`)).toMatchObject([
      { revision: 1, state: 'healthy' },
      { revision: 2, state: 'degraded' },
      { revision: 3, state: 'removed' },
    ]);
  });

  it("shows a check's result at once, and leaves the check to its writer", async () => {
    const { path, add, stateOf } = workloadsIn(fleet, 'checked');
    await add('a');
    const check = `${path}/a/checks/disk`;
    await ask(`PUT ${check}?manager=cron`, { status: 'failing', role: 'liveness', message: 'full\n\nevent: x' });
    expect(await itemsAt('/v1/health?namespace=checked')).toMatchObject([
      { state: 'dead', reason: expect.stringMatching(/^disk: full/) },
    ]);
    expect(await ask(`DELETE ${check}`)).toMatchObject(problem(409, 'conflict', /^cron added/));
    expect((await ask(`DELETE ${check}?manager=cron`)).status).toBe(204);
    expect(await stateOf('a')).toBe('healthy');
    const ofNobody = await ask(`PUT ${path}/b/checks/up`, { status: 'passing' });
    expect(ofNobody).toMatchObject(problem(404, 'not-found', /no Workload checked\/b/));
    expect(await ask(`POST ${path}/a/run-checks`)).toMatchObject(problem(409, 'conflict', /no agent reports/));
  });

  it("sets and runs an agent's checks", async () => {
    const { path, stateOf } = workloadsIn(fleet, 'hosts');
    const checks = [
      { name: 'beat', ttl: '1h' },
      { name: 'up', tcpSocket: { port: fleet.nats.port }, timeoutSeconds: 10 },
    ];
    const workloads = [{ name: 'a', service: 'web', address: '127.0.0.1', checks }];
    await fleet.startAgent({ namespace: 'hosts', name: 'vm-1', workloads }, { ready: true });
    await expect.poll(async () => (await ask(`PUT ${path}/a/checks/beat`, { status: 'warning' })).status).toBe(204);
    await expect.poll(() => stateOf('a')).toBe('degraded');
    const run = (check) => ask(`POST ${path}/a/run-checks`, { check });
    expect((await run('up')).body.items).toMatchObject([{ name: 'up', status: 'passing' }]);
    expect(await run('down')).toMatchObject(problem(404, 'not-found', /use beat, up$/));
  });
});

describe('events', () => {
  it('sends a snapshot, synced, then changes, with the one that leaves the filter', async () => {
    const { add, set, remove } = workloadsIn(fleet, 'live');
    await Promise.all([add('a'), add('b'), add('db', { service: 'db' })]);
    const stream = await listenTo(fleet, '/v1/events?namespace=live&service=web&state=healthy');
    await set('db', 'failing');
    await set('a', 'failing');
    await set('a', 'warning');
    await remove('b');
    expect(await stream.until('health b removed')).toEqual([
      ...['health a healthy', 'health b healthy', 'synced'],
      ...['health a unready', 'health b removed'],
    ]);
  });

  it.each(['', '&state=healthy'])('resumes with just what a client that stayed was sent (%s)', async (filter) => {
    const namespace = filter === '' ? 'resumed' : 'resumed-filter';
    const { add, set, remove } = workloadsIn(fleet, namespace);
    await Promise.all([add('a'), add('b')]);
    const path = `/v1/events?namespace=${namespace}${filter}`;
    const stayed = await listenTo(fleet, path);
    await stayed.until('synced');
    for (const status of ['failing', 'warning', 'passing']) await set('a', status);
    await remove('b');
    const lines = await stayed.until('health b removed');

    for (let at = lines.indexOf('synced'); at < lines.length; at++) {
      const back = await listenTo(fleet, path, { 'last-event-id': stayed.events[at].id });
      expect(await back.until('synced')).toEqual([...lines.slice(at + 1), 'synced']);
    }
    const byQuery = await listenTo(fleet, `${path}&cursor=${stayed.events.at(-2).id}`);
    expect(await byQuery.until('synced')).toEqual(['health b removed', 'synced']);
  });

  it('starts over for a cursor that is of no use, and for a snapshot that broke off', async () => {
    await workloadsIn(fleet, 'lost').add('a');
    const path = '/v1/events?namespace=lost';
    const first = await listenTo(fleet, path);
    await first.until('synced');
    const [inSnapshot, synced] = first.events.map(({ id }) => id);
    const [epoch, sequence, time] = synced.split('-');
    for (const id of [
      'junk',
      `other-${sequence}-${time}`,
      `${epoch}-999999-${time}`,
      `${epoch}-${sequence}-1`,
      inSnapshot,
    ]) {
      const stream = await listenTo(fleet, path, { 'last-event-id': id });
      expect(await stream.until('synced'), id).toEqual(['reset', 'health a healthy', 'synced']);
    }
  });
});

describe('through faults', () => {
  const startOwnFleet = () => startFleet({ services: ['registration', 'health-aggregation', 'gateway'] });

  it('resumes on a gateway that started after the change', async () => {
    const { add, remove } = workloadsIn(fleet, 'moved');
    await add('a');
    const before = await listenTo(fleet, '/v1/events?namespace=moved');
    await before.until('synced');
    await remove('a');
    const other = await fleet.startService('gateway', { isProcess: true });
    const after = await listenTo(other, '/v1/events?namespace=moved', { 'last-event-id': before.events[1].id });
    expect(await after.until('synced')).toEqual(['health a removed', 'synced']);
    expect(await other.stop()).toEqual({ code: 0, signal: null });
  });

  it('serves what it last knew while the bus is down, refuses writes, and goes on afterwards', async () => {
    const fleet = await startOwnFleet();
    const ask = (line) => send(fleet, line);
    const { path, add, set } = workloadsIn(fleet, 'outage');
    await add('a');
    const stream = await listenTo(fleet, '/v1/events?namespace=outage');
    await fleet.nats.stop();
    await expect.poll(async () => (await ask('GET /healthz/ready')).status).toBe(500);
    expect((await ask('GET /healthz')).status).toBe(200);
    expect((await ask(`GET ${path}`)).body.items).toMatchObject([{ metadata: { name: 'a' } }]);
    for (const line of [`DELETE ${path}/a`, `GET ${path}/a/history`]) {
      expect(await ask(line)).toMatchObject({
        ...problem(503, 'unavailable', /NATS/),
        headers: { 'retry-after': '1' },
      });
    }
    const late = await fleet.startService('gateway', { ready: false });
    expect(await send(late, 'GET /v1/health')).toMatchObject(problem(503, 'unavailable', /cannot reach NATS/));

    await fleet.nats.restart();
    await Promise.all(['registration', 'gateway'].map((name) => fleet.service(name).ready()));
    await expect.poll(async () => (await set('a', 'failing')).status).toBe(204);
    expect(await stream.until('health a unready')).toEqual(['health a healthy', 'synced', 'health a unready']);
  });

  it('tells open streams to start over when the store is lost', async () => {
    const fleet = await startOwnFleet();
    const { path, add } = workloadsIn(fleet, 'wiped');
    await add('a');
    const streams = [await listenTo(fleet, '/v1/events?namespace=wiped'), await listenTo(fleet, `${path}?watch=true`)];
    await Promise.all(streams.map((stream) => stream.until('synced')));
    await fleet.nats.restart({ wipe: true });
    for (const { events } of streams) {
      // Workloads are joined from two streams, whose loss may be noticed one after the other.
      await expect.poll(() => events.slice(-2).map(({ line }) => line)).toEqual(['reset', 'synced']);
    }
  });
});
