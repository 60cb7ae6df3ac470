import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BRAKE_SUBJECT, kinds, streams, Workload } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { appendRecord, consumersOf, openStream, readRange, Store, subscriptionConfig } from '@muster/platform/store';
import { fakeClock, natsBinary, startNats, storeInJournal, tempDir, testContext } from '@muster/testing';
import { NatsCluster } from '@muster/testing/lab';
import { jetstream } from '@nats-io/jetstream';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { backUp } from './back-up.ts';
import { restore } from './restore.ts';
import { KEPT_STREAMS } from './streams.ts';
import { verify } from './verify.ts';

const { health, resources } = streams;
const QUIET = { version: 'test', replace: false, onWait: () => undefined, onProgress: () => undefined };
const newPath = () => join(tempDir(), 'muster.backup');
let source;
let file;

async function connect(natsUrl = undefined, replicas = 1, clock = undefined) {
  const context = testContext('test', clock);
  const bus = Bus.forService(context, { natsUrl: natsUrl ?? (await startNats()).url, replicas });
  await bus.whenConnected(context.scope.signal);
  return bus;
}

async function write(bus, stream, records) {
  const { lastSequence } = await openStream(bus, stream);
  await Promise.all(records.map(([key, data], i) => appendRecord(bus, key, data, lastSequence + i)));
}

const workload = (name) => [
  kinds.Workload.key('default', name),
  Workload.encode(Workload.create({ metadata: { namespace: 'default', name } })),
];

async function dump(bus) {
  const read = (stream) => readRange(bus, { stream, filters: stream.subjects, from: 1, limit: Infinity });
  const records = (await Promise.all(KEPT_STREAMS.map(read))).flat().filter(({ key }) => key !== BRAKE_SUBJECT);
  return records.map(({ key, data }) => `${key} ${data ? Buffer.from(data).toString('base64') : 'deleted'}`);
}

const nextOf = async (bus, name) =>
  (await jetstream(bus.connection).consumers.get(health.name, `subscription__${name}`)).next();

const subscribe = (bus, name, terms = {}) =>
  bus.manager.consumers.add(
    health.name,
    subscriptionConfig({
      ...{ consumer: `subscription__${name}`, filter: 'muster.v1.health.>', ackWaitMs: 30_000, snapshotEnd: 0 },
      ...terms,
    }),
  );

const event = (name, data) => [`muster.v1.health.default.web.${name}`, Buffer.from(data)];

beforeAll(async () => {
  source = await connect();
  // More than the history keeps, so that the sequences have gaps, and more than one batch holds.
  await write(
    source,
    health,
    Array.from({ length: 600 }, (_, i) => event(`w-${i % 2}`, randomBytes(5000))),
  );
  await subscribe(source, 'fresh', { snapshotEnd: 600 });
  await subscribe(source, 'working', { from: 601 });
  await write(source, health, [event('a', 'first'), event('b', 'second')]);
  await (await nextOf(source, 'working')).ackAck();
  await nextOf(source, 'working');
  const { time } = await source.manager.streams.getMessage(health.name, { seq: 602 });
  await vi.waitUntil(() => Date.now() > time.getTime() + 2);
  const from = new Date();
  await write(source, health, [event('c', 'third')]);
  await subscribe(source, 'since', { from });
  await subscribe(source, 'since-held', { from });
  await nextOf(source, 'since-held');
  await write(source, resources, [workload('a'), workload('b'), [workload('b')[0], undefined]]);
  file = newPath();
  await backUp(source, file, QUIET);
});

async function expectRestored(bus) {
  expect(await dump(bus)).toEqual(await dump(source));
  const firsts = await Promise.all(['working', 'since', 'since-held'].map((name) => nextOf(bus, name)));
  expect(firsts.map((message) => message.string())).toEqual(['second', 'third', 'third']);
  const { config, num_pending } = await bus.manager.consumers.info(health.name, 'subscription__fresh');
  const { first_seq } = (await bus.manager.streams.info(health.name)).state;
  expect([num_pending, Number(config.metadata['muster.snapshot-end'])]).toEqual([515, first_seq + 511]);
}

it("restores every record in order, and each subscription's place, on a cluster, and backs that up again", async () => {
  const cluster = await NatsCluster.start(testContext().scope, { binary: natsBinary() });
  const bus = await connect(cluster.url, 3);
  await restore(bus, await verify(file), QUIET);
  expect((await bus.manager.streams.info(health.name)).config.num_replicas).toBe(3);
  const again = newPath();
  await backUp(bus, again, QUIET);
  await expectRestored(bus);

  // It also restores while a server is away, whose watches NATS still lists.
  const watch = () => bus.manager.consumers.add(health.name, { ack_policy: 'none', inactive_threshold: 60e9 });
  const places = (await Promise.all(Array.from({ length: 20 }, watch))).map(({ cluster }) => cluster.leader);
  const away = places.find((name) => name !== bus.connection.info.server_name);
  await cluster.servers.find(({ name }) => name === away).process.stop();
  await expect.poll(async () => (await consumersOf(bus, health)).some(({ name }) => name === '')).toBe(true);
  await restore(bus, await verify(again), { ...QUIET, replace: true });
  expect((await bus.manager.consumers.info(health.name, 'subscription__fresh')).num_pending).toBe(515);

  const lone = await connect();
  await restore(lone, await verify(again), QUIET);
  await expectRestored(lone);
});

it('holds the events that only the journal has so far', async () => {
  const bus = await connect();
  const records = ['a', 'b', 'c'].map((name) => ({ key: event(name, '')[0], data: Buffer.from(name) }));
  await openStream(bus, resources);
  await storeInJournal(bus, records.slice(0, 1));
  await storeInJournal(bus, records.slice(1), { isProjected: false });
  const path = newPath();
  await backUp(bus, path, QUIET);

  const restored = await connect();
  await restore(restored, await verify(path), QUIET);
  expect(await dump(restored)).toEqual(records.map(({ key, data }) => `${key} ${data.toString('base64')}`));
});

it('refuses a store that is not empty, unless told to replace what it holds', async () => {
  const bus = await connect();
  await write(bus, resources, [workload('other')]);
  const before = await openStream(bus, resources);
  await expect(restore(bus, await verify(file), QUIET)).rejects.toThrow('is not empty (Workload: 1)');
  expect(await openStream(bus, resources)).toEqual(before);

  await restore(bus, await verify(file), { ...QUIET, replace: true });
  await expectRestored(bus);
  expect((await openStream(bus, resources)).epoch).not.toBe(before.epoch);
});

it('refuses a store that is written to while the services stand down, and opens it again', async () => {
  const clock = fakeClock();
  const bus = await connect(undefined, 1, clock);
  const store = new Store(bus);
  const workloads = store.table(kinds.Workload);
  store.start();
  await store.changes.until(() => store.synced, bus.context.scope.signal);
  const [key, data] = workload('late');
  let onWait;
  const written = new Promise((resolve) => (onWait = () => resolve(appendRecord(bus, key, data, 0))));
  const restoring = restore(bus, await verify(file), { ...QUIET, onWait });
  await written;
  await clock.runUntil(expect(restoring).rejects.toThrow('is not empty (Workload: 1)'));
  await expect.poll(() => store.synced && [...workloads.keys()]).toEqual([key]);
});

it('keeps services out of a store whose restore broke off, until one finishes', async () => {
  const { url } = await startNats();
  const doomed = await connect(url);
  const onProgress = () => void doomed.context.scope.end();
  await expect(restore(doomed, await verify(file), { ...QUIET, onProgress })).rejects.toThrow('the restore broke off');

  const bus = await connect(url);
  for (const stream of KEPT_STREAMS) await expect(openStream(bus, stream)).rejects.toThrow('has not finished');
  await expect(backUp(bus, newPath(), QUIET)).rejects.toThrow('has not finished');
  const store = new Store(await connect(url));
  const workloads = store.table(kinds.Workload);
  store.start();

  await restore(bus, await verify(file), QUIET);
  await store.changes.until(() => store.synced, bus.context.scope.signal);
  expect([...workloads.keys()]).toEqual([workload('a')[0]]);
  await expectRestored(bus);
});

describe('a backup', () => {
  it('that breaks off leaves the earlier one, and nothing else', async () => {
    const path = newPath();
    writeFileSync(path, readFileSync(file));
    const bus = await connect(source.address);
    await expect(backUp(bus, path, { ...QUIET, onProgress: () => void bus.context.scope.end() })).rejects.toThrow();
    await bus.context.scope.end();
    expect(readdirSync(dirname(path))).toEqual(['muster.backup']);
    expect(readFileSync(path).equals(readFileSync(file))).toBe(true);
  });

  it('does not replace another sort of file', async () => {
    const path = newPath();
    writeFileSync(path, 'notes');
    await expect(backUp(source, path, QUIET)).rejects.toThrow('exists and is no backup');
  });

  it('is not made of a NATS without a store', async () => {
    await expect(backUp(await connect(), newPath(), QUIET)).rejects.toThrow('holds no stream MUSTER_HEALTH');
  });
});
