import { HealthEvent, healthEvents, streams } from '@muster/contracts';
import { DAY, MINUTE } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { compact, readRange, Store, trimHistories, unreadRemovals } from '@muster/platform/store';
import {
  eventWriter,
  fakeClock,
  listenTo,
  onCleanup,
  problem,
  range,
  revisionsIn,
  send,
  storeInJournal,
  testContext,
} from '@muster/testing';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { beforeAll, expect, it } from 'vitest';
import { startGateway } from '../test/gateway.ts';

let gateway;
beforeAll(async () => {
  gateway = await startGateway();
});

/** A subscription as curl would use it. */
async function overHttp(namespace, name = 'audit', spec = {}) {
  const path = `/v1/namespaces/${namespace}/subscriptions/${name}`;
  expect((await send(gateway, `PUT ${path}`, spec)).status).toBe(201);
  const pull = async (wait = '30s') => (await send(gateway, `POST ${path}/pull`, { wait })).body;
  const tell = (verdict, { receipt }) => send(gateway, `POST ${path}/${verdict}`, { receipt });
  const pullBatch = async (limit, wait = '30s') =>
    (await send(gateway, `POST ${path}/pull-batch`, { limit, wait })).body.items;
  /** Pulls and acknowledges so many events, by the calls for one event unless there is a limit. */
  async function take(count, limit?) {
    const events = [];
    while (events.length < count) {
      const batch = limit ? await pullBatch(limit) : [await pull()];
      expect((await tell('ack', batch.at(-1))).status).toBe(204);
      events.push(...batch.map(({ event, attempt }) => ({ ...event, attempt })));
    }
    return events;
  }
  return { path, consumer: `subscription_${namespace}_${name}`, pull, pullBatch, tell, take };
}

async function plainClient() {
  const connection = await connect({ servers: gateway.nats.url });
  onCleanup(() => connection.close());
  return connection;
}

const linesOf = (batch) => batch.map(({ event, attempt }) => `${event.workload}@${event.revision} try ${attempt}`);

const pendingIn = async (namespace) =>
  (await send(gateway, `GET /v1/namespaces/${namespace}/subscriptions`)).body.items.map(({ pending }) => pending);

it("starts with each workload's latest event, however much history lies between them", async () => {
  const write = await eventWriter(gateway, 'old');
  await write([...'abbbbcccdcdde']);
  const [single, batched] = [await overHttp('old'), await overHttp('old', 'batched')];
  const written = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(written);
  await overHttp('old', 'news', { since: '0s' });
  await write([...'bb']);
  for (const events of [await single.take(7), await batched.take(7, 3)]) {
    expect(revisionsIn(events)).toEqual({ a: [1], b: [4, 5, 6], c: [4], d: [3], e: [1] });
    expect(events.filter(({ attempt, gap }) => attempt > 1 || gap)).toEqual([]);
  }
  await expect.poll(() => pendingIn('old')).toEqual([0, 0, 2]);
});

it('has one batch out at a time, takes an acknowledgement for all before it, and shares its place with a NATS client', async () => {
  const write = await eventWriter(gateway, 'batches');
  const { consumer, pullBatch, tell } = await overHttp('batches');
  await write([...'abcdefg']);
  const batch = await pullBatch(4);
  expect(linesOf(batch)).toEqual(['a@1 try 1', 'b@1 try 1', 'c@1 try 1', 'd@1 try 1']);
  expect((await tell('ack', batch[1])).status).toBe(204);
  expect(await pullBatch(4, '0s')).toEqual([]);
  expect((await tell('release', batch[2])).status).toBe(204);
  expect(await tell('ack', batch[3])).toMatchObject(problem(409, 'conflict', /given out again/));

  for (const lines of [['c@1 try 2'], ['d@1 try 1', 'e@1 try 1']]) {
    const next = await pullBatch(2);
    expect(linesOf(next)).toEqual(lines);
    await tell('ack', next.at(-1));
  }
  expect(await pendingIn('batches')).toEqual([2]);
  const reader = await jetstream(await plainClient()).consumers.get(streams.health.name, consumer);
  const message = await reader.next();
  expect(HealthEvent.decode(message.data).workload).toBe('f');
  await message.ackAck();
  expect(linesOf(await pullBatch(4))).toEqual(['g@1 try 1']);
});

it('keeps the events of other namespaces and services out of a batch', async () => {
  const [write, writeElsewhere] = [await eventWriter(gateway, 'mine'), await eventWriter(gateway, 'theirs')];
  const { take } = await overHttp('mine', 'audit', { service: 'web' });
  await write([...'aaa']);
  await writeElsewhere('b');
  await write('c', { service: 'db' });
  await write([...'aaa']);
  expect(revisionsIn(await take(6, 10))).toEqual({ a: range(1, 6) });
});

it('reads the store a few times for a batch, whatever it passes over or must check for gaps', async () => {
  const write = await eventWriter(gateway, 'cheap');
  const workloads = range(1, 50).map((index) => `w${index}`);
  await write([...workloads, ...workloads]);
  const { take } = await overHttp('cheap');
  await write(workloads, { state: 'removed' });
  const connection = await plainClient();
  const reads = connection.subscribe(`$JS.API.*.*.>`, { callback: () => undefined });
  await connection.flush();

  const events = await take(100, 50);
  await connection.flush();
  expect(revisionsIn(events)).toEqual(Object.fromEntries(workloads.map((workload) => [workload, [2, 3]])));
  expect(events.filter(({ gap }) => gap)).toEqual([]);
  expect(reads.getReceived()).toBeLessThan(50);
});

it('repeats nothing when the end of a batch reaches NATS only after later batches', async () => {
  const write = await eventWriter(gateway, 'late');
  const { consumer, pullBatch, take } = await overHttp('late');
  await write([...'abcde']);
  const connection = await plainClient();
  const resets = connection.subscribe(`$JS.API.CONSUMER.RESET.*.${consumer}`, { max: 1 });
  await connection.flush();
  await take(4, 2);
  for await (const { subject, data } of resets) await connection.request(subject, data, { timeout: MINUTE });
  expect(await pendingIn('late')).toEqual([3]);
  expect(linesOf(await pullBatch(4))).toEqual(['e@1 try 1']);
});

it('gets through batches if it starts from a time that the clock of NATS has not reached', async () => {
  const write = await eventWriter(gateway, 'early');
  const { consumer, take } = await overHttp('early');
  const { consumers } = await jetstreamManager(await plainClient());
  const { config } = await consumers.info(streams.health.name, consumer);
  await consumers.delete(streams.health.name, consumer);
  const opt_start_time = new Date(Date.now() + DAY).toISOString();
  await consumers.add(streams.health.name, { ...config, deliver_policy: 'by_start_time', opt_start_time });
  await write([...'aaaaa']);
  expect(revisionsIn(await take(5, 3))).toEqual({ a: range(1, 5) });
});

it('gives the event of a silent worker to another, and takes only the receipt of that one', async () => {
  const write = await eventWriter(gateway, 'silent');
  const { pull, tell } = await overHttp('silent', 'audit', { ackWait: '1s' });
  expect(await pull('0s')).toBe('');
  await write(['a', 'a']);
  const [first, second] = [await pull(), await pull()];
  expect([first, second]).toMatchObject([1, 2].map((attempt) => ({ attempt, event: { revision: 1 } })));
  expect(await tell('ack', first)).toMatchObject(problem(409, 'conflict', /given out again/));
  expect((await tell('ack', second)).status).toBe(204);
  expect(await pull()).toMatchObject({ attempt: 1, event: { revision: 2 } });
});

it('takes no receipt of another subscription, of an earlier one, or for an event not yet given out', async () => {
  await (
    await eventWriter(gateway, 'receipts')
  )('a');
  const [mine, other] = [await overHttp('receipts', 'mine'), await overHttp('receipts', 'other')];
  const [own] = [await mine.pull(), await other.pull()];
  expect(await other.tell('ack', own)).toMatchObject(problem(409, 'conflict', /another subscription/));
  expect((await mine.tell('ack', { receipt: own.receipt.replace(/-\d+-/, '-999999-') })).status).toBe(409);
  expect(await mine.tell('ack', { receipt: 'a.b' })).toMatchObject(problem(400, 'invalid', /^receipt: /));
  await send(gateway, `DELETE ${mine.path}`);
  await (await overHttp('receipts', 'mine')).pull();
  expect((await mine.tell('ack', own)).status).toBe(409);
  expect(await pendingIn('receipts')).toEqual([1, 1]);
});

it('flags the gap of a workload that outran its history, even if its lost events were in hand or due first', async () => {
  const write = await eventWriter(gateway, 'behind');
  await write(['held', 'first', 'calm', 'calm']);
  const { pull, take } = await overHttp('behind', 'audit', { ackWait: '1h' });
  const batched = await overHttp('behind', 'batched', { ackWait: '1h' });
  expect((await pull()).event.workload).toBe('held');
  const inHand = await batched.pullBatch(3);
  await write([...range(1, 260).flatMap(() => ['held', 'first']), 'calm']);
  const events = await take(2 * 256 + 2, 100);
  expect(revisionsIn(events)).toEqual({ held: range(6, 261), first: range(6, 261), calm: [2, 3] });
  expect(revisionsIn(events.filter(({ gap }) => gap))).toEqual({ held: [6], first: [6] });

  // NATS has let go of the batch's first event, and the rest of it is still its worker's.
  expect(await batched.pullBatch(3, '0s')).toEqual([]);
  expect((await batched.tell('ack', inHand.at(-1))).status).toBe(204);
  expect((await batched.pull()).event).toMatchObject({ workload: 'held', revision: 6, gap: true });
});

it('passes over a record that does not decode, and starts from a time if told to', async () => {
  const write = await eventWriter(gateway, 'damaged');
  await write('a');
  await storeInJournal((await connectTo()).bus, [
    { key: 'muster.v1.health.damaged.web.a', data: Buffer.from([255, 255]) },
  ]);
  await write('a');
  const events = await (await overHttp('damaged', 'audit', { since: '1h' })).take(2);
  expect(revisionsIn(events)).toEqual({ a: [1, 2] });
});

async function connectTo(clock?) {
  const context = testContext('test', clock);
  const bus = Bus.forService(context, { natsUrl: gateway.nats.url });
  await bus.whenConnected(context.scope.signal);
  return { ...context, bus };
}

it('gives a removal to a subscription that was away for days, and stops one that has left too many unread', async () => {
  const write = await eventWriter(gateway, 'away');
  await write([...'abc']);
  const away = await overHttp('away');
  await away.take(3);
  await write([...'abc'], { state: 'removed' });
  const writeElsewhere = await eventWriter(gateway, 'unfollowed');
  await writeElsewhere('z', { state: 'removed' });

  const clock = fakeClock();
  const writer = await connectTo(clock);
  const store = new Store(writer.bus);
  const table = store.table(healthEvents);
  store.start();
  await expect.poll(() => store.synced).toBe(true);
  await clock.advance(DAY + MINUTE);
  compact(writer, table, { keeper: unreadRemovals });
  const left = async () => {
    await clock.advance(MINUTE);
    const filters = ['away', 'unfollowed'].map((namespace) => `${healthEvents.prefix}${namespace}.>`);
    const records = await readRange(writer.bus, { stream: streams.health, filters, from: 1, limit: 99 });
    return [...new Set(records.map(({ key }) => key.at(-1)))].join('');
  };
  await expect.poll(left).toBe('abc');
  expect(await away.take(1)).toMatchObject([{ workload: 'a', state: 'removed' }]);
  await expect.poll(left).toBe('bc');

  await unreadRemovals(writer, table.tombstones, 1);
  expect(await away.pull()).toMatchObject({ status: 409, detail: expect.stringMatching(/removals .* are forgotten/) });
  await expect.poll(left).toBe('');
});

it('flags what a trim has dropped, for a subscription and for a watch that resumes', async () => {
  const write = await eventWriter(gateway, 'trimmed');
  await write(['busy', 'reborn']);
  const [single, batched] = [await overHttp('trimmed'), await overHttp('trimmed', 'batched')];
  await Promise.all([single.take(2), batched.take(2, 9)]);
  const watch = await listenTo(gateway, '/v1/events?namespace=trimmed');
  await watch.until('synced');
  const cursor = watch.events.at(-1).id;
  await write(['busy', 'busy']);
  await write('reborn', { state: 'removed' });
  await write('reborn', { uid: 'second', revision: 1 });
  await trimHistories((await connectTo()).bus, 1);
  await write(['busy', 'new']);

  const resumed = await listenTo(gateway, `/v1/events?namespace=trimmed&cursor=${cursor}`);
  await resumed.until('synced');
  const replayed = resumed.events.slice(0, -1).map(({ data }) => data);
  for (const events of [await single.take(4), await batched.take(4, 9), replayed]) {
    const lines = events.map(({ workload, revision, gap }) => `${workload}@${revision}${gap ? ' gap' : ''}`);
    expect(lines).toEqual(['busy@3 gap', 'reborn@1 gap', 'busy@4', 'new@1']);
  }
});
