import { kinds, streams, Workload } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { natsBinary, testContext } from '@muster/testing';
import { NatsCluster } from '@muster/testing/lab';
import { beforeEach, expect, it, vi } from 'vitest';
import { readRange } from './range.ts';
import { writeRecord } from './records.ts';
import { Store } from './store.ts';

const STREAM = streams.resources.name;
let cluster;

beforeEach(async () => {
  cluster = await NatsCluster.start(testContext().scope, { binary: natsBinary() });
});

async function open(natsUrl, replicas = undefined) {
  const context = testContext();
  const store = new Store(Bus.forService(context, { natsUrl, replicas }));
  const table = store.table(kinds.Workload);
  store.start();
  await store.changes.until(() => store.synced, context.scope.signal);
  const write = (name) =>
    table.update(kinds.Workload.key('default', name), () =>
      Workload.create({ metadata: { namespace: 'default', name } }),
    );
  return {
    ...{ bus: store.bus, store, table },
    put: (name) => vi.waitFor(() => write(name), { timeout: 60_000 }),
    has: (name) => table.get(kinds.Workload.key('default', name)) !== undefined,
  };
}

const serverNamed = (wanted) => cluster.servers.find(({ name }) => name === wanted);

it('gives a stream three replicas unless told, and never fewer than it has', async () => {
  const first = await open(cluster.url, 1);
  await first.put('early');
  const second = await open(cluster.url);
  const followers = async () => (await second.bus.manager.streams.info(STREAM)).cluster.replicas ?? [];
  await expect.poll(async () => (await followers()).map(({ current }) => current)).toEqual([true, true]);

  const third = await open(cluster.url, 1);
  expect(await followers()).toHaveLength(2);
  expect(third.has('early')).toBe(true);
});

it('gets an answer to a question that the cluster has dropped', async () => {
  const { bus } = await open(cluster.url);
  const ask = vi.fn(({ streams }) => streams.info(STREAM)).mockReturnValueOnce(new Promise(() => undefined));
  expect(await bus.insist(ask)).toMatchObject({ config: { name: STREAM } });
});

it("resumes in the same epoch, and misses nothing, when the server of a watch's consumer dies", async () => {
  const reader = await open(cluster.url);
  const { epoch } = reader.table.watch;
  const consumers = await reader.bus.manager.consumers.list(STREAM).next();
  const victim = serverNamed(consumers.toSorted((a, b) => a.created.localeCompare(b.created)).at(-1).cluster.leader);
  const writer = await open(cluster.url);

  await victim.kill();
  await writer.put('meanwhile');
  await expect.poll(() => reader.has('meanwhile')).toBe(true);
  expect(reader.table.watch.epoch).toBe(epoch);

  // The server comes back behind the others. Whichever one a new watch reads, it is not synced without these.
  const names = Array.from({ length: 500 }, (_, index) => `w-${index}`);
  await Promise.all(names.map(writer.put));
  await victim.start();
  const range = { stream: streams.resources, filters: [`${kinds.Workload.prefix}>`], from: 1, limit: Infinity };
  const reads = names.slice(0, 8).map(() => vi.waitFor(() => readRange(writer.bus, range), { timeout: 60_000 }));
  expect(new Set((await Promise.all(reads)).map(({ length }) => length))).toEqual(new Set([501]));
  const sizes = await Promise.all(names.slice(0, 8).map(async () => (await open(cluster.url)).table.size));
  expect(new Set(sizes)).toEqual(new Set([writer.table.size]));
});

it('keeps the replicas alike when one catches up past records that have left the history', async () => {
  const writer = await open(cluster.url);
  const key = kinds.Workload.key('default', 'hot');
  const workloadOf = (weight) => Workload.create({ metadata: { namespace: 'default', name: 'hot' }, spec: { weight } });
  async function write(from, to) {
    for (let weight = from; weight <= to; weight++)
      await vi.waitFor(() => writer.table.update(key, () => workloadOf(weight)), { timeout: 60_000 });
  }
  const followers = async () => (await writer.bus.manager.streams.info(STREAM)).cluster.replicas;
  const late = serverNamed((await followers())[0].name);
  // With no older record, catching up would begin with an empty replica.
  await writer.put('older');
  await write(1, 3);
  await late.kill();
  await write(4, 5);
  // A log of more than 8 MB is replaced by a snapshot, from which the late server must then catch up.
  for (let index = 0; index < 10; index++)
    await writeRecord(writer.bus, `muster.v1.resource.ballast._.${index}`, new Uint8Array(900_000), 0);
  await write(6, 30);
  await late.start();
  await write(31, 32);

  await expect.poll(followers).toMatchObject([{ current: true }, { current: true }]);
  // A consumer is placed on any server, and counts what that one holds.
  const held = {};
  const look = async () => {
    const info = await writer.bus.manager.consumers.add(STREAM, { filter_subject: key, ack_policy: 'none' });
    return Object.assign(held, { [info.cluster.leader]: info.num_pending });
  };
  await expect.poll(look).toEqual({ 'nats-1': 16, 'nats-2': 16, 'nats-3': 16 });
});

it('leaves a server that has lost its cluster', async () => {
  const { bus } = await open(cluster.url);
  await expect.poll(() => bus.connection.info.connect_urls).toHaveLength(3);
  const lone = serverNamed(bus.connection.info.server_name);
  for (const route of lone.routes) route.cut();
  await expect.poll(() => bus.connection.info.server_name).not.toBe(lone.name);
});
