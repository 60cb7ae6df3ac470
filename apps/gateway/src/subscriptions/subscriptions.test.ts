import { healthEvents, streams } from '@muster/contracts';
import { DAY, MINUTE } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { compact, readRange, Store, trimHistories, unreadRemovals } from '@muster/platform/store';
import {
  eventWriter,
  fakeClock,
  listenTo,
  problem,
  range,
  revisionsIn,
  send,
  storeInJournal,
  testContext,
} from '@muster/testing';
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
  /** Pulls and acknowledges so many events. */
  async function take(count) {
    const events = [];
    while (events.length < count) {
      const delivery = await pull();
      expect((await tell('ack', delivery)).status).toBe(204);
      events.push({ ...delivery.event, attempt: delivery.attempt });
    }
    return events;
  }
  return { path, pull, tell, take };
}

const pendingIn = async (namespace) =>
  (await send(gateway, `GET /v1/namespaces/${namespace}/subscriptions`)).body.items.map(({ pending }) => pending);

it("starts with each workload's latest event, however much history lies between them", async () => {
  const write = await eventWriter(gateway, 'old');
  await write([...'abbbbcccdcdde']);
  const { take } = await overHttp('old');
  const written = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(written);
  await overHttp('old', 'news', { since: '0s' });
  await write([...'bb']);
  const events = await take(7);
  expect(revisionsIn(events)).toEqual({ a: [1], b: [4, 5, 6], c: [4], d: [3], e: [1] });
  expect(events.filter(({ attempt, gap }) => attempt > 1 || gap)).toEqual([]);
  await expect.poll(() => pendingIn('old')).toEqual([0, 2]);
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
  expect((await pull()).event.workload).toBe('held');
  await write([...range(1, 260).flatMap(() => ['held', 'first']), 'calm']);
  const events = await take(2 * 256 + 2);
  expect(revisionsIn(events)).toEqual({ held: range(6, 261), first: range(6, 261), calm: [2, 3] });
  expect(revisionsIn(events.filter(({ gap }) => gap))).toEqual({ held: [6], first: [6] });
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
  const { take } = await overHttp('trimmed');
  await take(2);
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
  for (const events of [await take(4), resumed.events.slice(0, -1).map(({ data }) => data)]) {
    const lines = events.map(({ workload, revision, gap }) => `${workload}@${revision}${gap ? ' gap' : ''}`);
    expect(lines).toEqual(['busy@3 gap', 'reborn@1 gap', 'busy@4', 'new@1']);
  }
});
