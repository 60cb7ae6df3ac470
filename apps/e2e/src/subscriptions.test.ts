import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { connectTo } from './support/bus.ts';
import { eventWriter, range, revisionsIn, stopper } from './support/events.ts';
import { startFleet } from './support/fleet.ts';
import { problem, send } from './support/http.ts';
import { Muster } from './support/sdk.ts';

let fleet, muster;
beforeAll(async () => {
  fleet = await startFleet({ services: ['gateway'] });
  muster = new Muster({ url: fleet.url });
});

/** A subscription as curl would use it. */
async function overHttp(namespace, name = 'audit', spec = {}) {
  const path = `/v1/namespaces/${namespace}/subscriptions/${name}`;
  expect((await send(fleet, `PUT ${path}`, spec)).status).toBe(201);
  return {
    path,
    pull: async (wait = '30s') => (await send(fleet, `POST ${path}/pull`, { wait })).body,
    tell: (verdict, { receipt }) => send(fleet, `POST ${path}/${verdict}`, { receipt }),
  };
}

function work(namespace, handle = () => undefined, options = {}) {
  const [events, stop] = [[], stopper()];
  const take = async (event, delivery) => {
    await handle(event, delivery);
    events.push({ ...event, ...delivery });
  };
  return { events, stop, done: muster.subscribe('audit', take, { namespace, signal: stop.signal, ...options }) };
}

const pendingIn = async (namespace) => (await muster.listSubscriptions({ namespace }))[0].pending;

it('keeps the order among workers that fail and take their time, through a restart of the gateway and of NATS', async () => {
  const write = await eventWriter(fleet, 'shared');
  await muster.createSubscription('audit', { namespace: 'shared', ackWait: '2s' });
  await write(range(1, 20).flatMap(() => ['a', 'b', 'c']));
  await fleet.nats.restart();
  await fleet.service('gateway').ready();

  const handled = [];
  const attemptsOfSlowOne = [];
  async function handle({ workload, revision }, { attempt }) {
    if (revision % 7 === 0 && attempt === 1) throw new Error('not now');
    if (workload === 'a' && revision === 3) await sleep(attemptsOfSlowOne.push(attempt) === 1 ? 3000 : 0);
    if (workload === 'b' && revision === 10 && attempt === 1) await fleet.service('gateway').restart();
    if (!handled.some((done) => done.workload === workload && done.revision >= revision))
      handled.push({ workload, revision });
    else expect(handled.at(-1)).toEqual({ workload, revision });
  }
  const { signal } = stopper();
  const errors = new Set();
  for (let i = 0; i < 3; i++) {
    void (async () => {
      while (!signal.aborted) {
        await muster
          .subscribe('audit', handle, { namespace: 'shared', signal })
          .catch((error) => (error.code === 'unavailable' ? sleep(50) : errors.add(error.message)));
      }
    })();
  }
  await expect.poll(() => handled.length).toBe(60);
  expect(revisionsIn(handled)).toEqual({ a: range(1, 20), b: range(1, 20), c: range(1, 20) });
  expect({ errors: [...errors], attemptsOfSlowOne }).toEqual({ errors: ['not now'], attemptsOfSlowOne: [1] });
});

it("starts with each workload's latest event, however much history lies between them", async () => {
  const write = await eventWriter(fleet, 'old');
  await write([...'abbbbcccdcdde']);
  await muster.createSubscription('audit', { namespace: 'old' });
  await muster.createSubscription('news', { namespace: 'old', since: '0s' });
  await write([...'bb']);
  const { events } = work('old');
  await expect.poll(() => revisionsIn(events)).toEqual({ a: [1], b: [4, 5, 6], c: [4], d: [3], e: [1] });
  expect(events.filter(({ attempt, gap }) => attempt > 1 || gap)).toEqual([]);
  const pending = async () => (await muster.listSubscriptions({ namespace: 'old' })).map((each) => each.pending);
  await expect.poll(pending).toEqual([0, 2]);
});

it.each([
  { call: () => new Muster({ URL: fleet.url }), says: /^URL: is not an option of new Muster; use url/ },
  { call: () => new Muster(fleet.url), says: /options of new Muster are not an object/ },
  { call: () => muster.watch({ selector: { app: 'web' } }).next(), says: /^selector: is not a string/ },
  { call: () => muster.watch({ service: null }).next(), says: /^service: is not a string/ },
  { call: () => muster.watch({ state: [] }).next(), says: /^state: is empty/ },
  { call: () => muster.subscribe(undefined, () => undefined), says: /^name: is not a string/ },
  { call: () => muster.subscribe('audit', { namespace: 'shop' }), says: /^handle: is not a function/ },
  { call: () => muster.deleteSubscription('audit', { ns: 'shop' }), says: /^ns: is not an option/ },
  { call: () => muster.viewService({ service: 'web' }), says: /^service: is not a string/ },
  { call: () => muster.register(), says: /options of register are not an object/ },
])('refuses a slip in a call with $says', async ({ call, says }) => {
  await expect(async () => call()).rejects.toMatchObject({ code: 'invalid', message: expect.stringMatching(says) });
});

it('gives the event of a silent worker to another, and takes only the receipt of that one', async () => {
  const write = await eventWriter(fleet, 'silent');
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
    await eventWriter(fleet, 'receipts')
  )('a');
  const [mine, other] = [await overHttp('receipts', 'mine'), await overHttp('receipts', 'other')];
  const [own] = [await mine.pull(), await other.pull()];
  expect(await other.tell('ack', own)).toMatchObject(problem(409, 'conflict', /another subscription/));
  expect((await mine.tell('ack', { receipt: own.receipt.replace(/-\d+-/, '-999999-') })).status).toBe(409);
  expect(await mine.tell('ack', { receipt: 'a.b' })).toMatchObject(problem(400, 'invalid', /^receipt: /));
  await send(fleet, `DELETE ${mine.path}`);
  await (await overHttp('receipts', 'mine')).pull();
  expect((await mine.tell('ack', own)).status).toBe(409);
  expect((await muster.listSubscriptions({ namespace: 'receipts' })).map(({ pending }) => pending)).toEqual([1, 1]);
});

it('flags the gap of a workload that outran its history, even if its lost events were in hand or due first', async () => {
  const write = await eventWriter(fleet, 'behind');
  await write(['held', 'first', 'calm', 'calm']);
  const { pull } = await overHttp('behind', 'audit', { ackWait: '1h' });
  expect((await pull()).event.workload).toBe('held');
  await write([...range(1, 260).flatMap(() => ['held', 'first']), 'calm']);
  const { events } = work('behind');
  await expect.poll(() => revisionsIn(events)).toEqual({ held: range(6, 261), first: range(6, 261), calm: [2, 3] });
  expect(revisionsIn(events.filter(({ gap }) => gap))).toEqual({ held: [6], first: [6] });
});

it('passes over a record that does not decode, and starts from a time if told to', async () => {
  const write = await eventWriter(fleet, 'damaged');
  await write('a');
  await (await connectTo(fleet.nats)).connection.request('muster.v1.health.damaged.web.a', Buffer.from([255, 255]));
  await write('a');
  const { events } = work('damaged', undefined, { since: '1h' });
  await expect.poll(() => revisionsIn(events)).toEqual({ a: [1, 2] });
});

it('is made, read, listed and deleted from the command line', async () => {
  const write = await eventWriter(fleet, 'cli');
  const run = (line) => fleet.muster([...line.split(' '), '-n', 'cli']);
  const watch = (...flags) => fleet.spawnMuster(['watch', '--durable', 'log', '-n', 'cli', ...flags]);
  await write(['a', 'a']);
  const first = watch('--service', 'web');
  await first.waitForLine(/cli\/a +healthy/);
  await expect.poll(() => pendingIn('cli')).toBe(0);
  expect(await first.stop()).toMatchObject({ code: 0 });

  await write(['a', 'b']);
  expect((await run('subscription list')).stdout).toMatch(
    /^NAMESPACE +NAME +SERVICE +WORKLOAD +PENDING +AGE\ncli +log +web +\* +2 /,
  );
  const second = watch('-o', 'json');
  await expect.poll(() => revisionsIn(second.stdout.map((line) => JSON.parse(line)))).toEqual({ a: [3], b: [1] });

  const [differs, filtered, misnamed] = await Promise.all(
    ['watch --durable log --service db', 'watch --durable log --state dead', 'subscription create a.b'].map(run),
  );
  expect(differs).toMatchObject({ code: 1, stderr: expect.stringContaining('follows every workload of web') });
  expect(filtered).toMatchObject({ code: 2, stderr: expect.stringContaining('--state') });
  expect(misnamed).toMatchObject({ code: 1, stderr: expect.stringContaining("not a subscription's name") });
  expect((await run('subscription delete log')).stdout).toBe('subscription/log deleted\n');
  await second.waitForLine('there is no subscription cli/log');
  expect(await second.exited).toMatchObject({ code: 1 });
});

it('ends its workers with an error when the store is lost', async () => {
  await (
    await eventWriter(fleet, 'lost')
  )('a');
  const outages = [];
  const { events, done } = work('lost', undefined, { onDisconnect: (error) => outages.push(error.code) });
  const failure = done.catch((error) => error);
  await expect.poll(() => events.length).toBe(1);
  await fleet.nats.restart({ wipe: true });
  expect(await failure).toMatchObject({ code: 'not-found', message: expect.stringContaining('lost with the store') });
  expect(outages).toEqual(['unavailable']);
});
