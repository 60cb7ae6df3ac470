import { eventWriter, onCleanup, problem, range, revisionsIn, send } from '@muster/testing';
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
  const connection = await connect({ servers: gateway.nats.url });
  onCleanup(() => connection.close());
  await connection.request('muster.v1.health.damaged.web.a', Buffer.from([255, 255]), { timeout: 60_000 });
  await write('a');
  const events = await (await overHttp('damaged', 'audit', { since: '1h' })).take(2);
  expect(revisionsIn(events)).toEqual({ a: [1, 2] });
});
