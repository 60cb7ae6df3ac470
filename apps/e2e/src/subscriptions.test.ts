import { setTimeout as sleep } from 'node:timers/promises';
import { eventWriter, metricIn, range, revisionsIn, send } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { stopper } from './support/events.ts';
import { startFleet } from './support/fleet.ts';
import { Muster } from './support/sdk.ts';

let fleet, muster;
beforeAll(async () => {
  fleet = await startFleet({ services: ['gateway'] });
  muster = new Muster({ url: fleet.url });
});

async function startOwnFleet() {
  const fleet = await startFleet({ services: ['gateway'] });
  return { fleet, muster: new Muster({ url: fleet.url }) };
}

const pendingIn = async (namespace) => (await muster.listSubscriptions({ namespace }))[0].pending;

it('keeps the order among workers that fail and take their time, through a restart of the gateway and of NATS', async () => {
  const { fleet, muster } = await startOwnFleet();
  const write = await eventWriter(fleet, 'shared');
  await muster.createSubscription('audit', { namespace: 'shared', ackWait: '2s' });
  await write(range(1, 20).flatMap(() => ['a', 'b', 'c']));
  await fleet.nats.restart();
  await fleet.service('gateway').ready();

  // NATS keeps the time of an ackWait, and a worker extends its hold three times in each.
  async function outlastAckWait() {
    const extensions = async () => {
      const lines = (await send(fleet, 'GET /metrics')).body.split('\n').filter((line) => line.includes('/extend"'));
      return metricIn(lines.join('\n'), 'muster_http_requests_total');
    };
    await expect.poll(extensions, { interval: 100 }).toBeGreaterThanOrEqual((await extensions()) + 4);
  }
  const handled = [];
  const attemptsOfSlowOne = [];
  async function handle({ workload, revision }, { attempt }) {
    if (revision % 7 === 0 && attempt === 1) throw new Error('not now');
    if (workload === 'a' && revision === 3 && attemptsOfSlowOne.push(attempt) === 1) await outlastAckWait();
    if (workload === 'b' && revision === 10 && attempt === 1) await fleet.service('gateway').restart();
    if (!handled.some((done) => done.workload === workload && done.revision >= revision))
      handled.push({ workload, revision });
    else expect(attempt).toBeGreaterThan(1);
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

it('takes a backlog in batches, and repeats only the event that failed when a worker throws or stops in one', async () => {
  const write = await eventWriter(fleet, 'batches');
  await muster.createSubscription('audit', { namespace: 'batches' });
  await write(range(1, 200).map(() => 'a'));
  const pulls = async () => {
    const lines = (await send(fleet, 'GET /metrics')).body.split('\n').filter((line) => line.includes('/pull-batch"'));
    return metricIn(lines.join('\n'), 'muster_http_requests_total') || 0;
  };
  const pullsBefore = await pulls();
  const tries = [];
  function workUpTo(last) {
    const stop = new AbortController();
    function handle({ revision }, { attempt }) {
      tries.push([revision, attempt]);
      if (revision === 50 && attempt === 1) throw new Error('not now');
      if (revision === last) stop.abort();
    }
    return muster.subscribe('audit', handle, { namespace: 'batches', signal: stop.signal });
  }
  await expect(workUpTo(200)).rejects.toThrow('not now');
  expect(await pendingIn('batches')).toBe(151);
  await workUpTo(120);
  expect(await pendingIn('batches')).toBe(80);
  await workUpTo(200);
  const once = (first, last) => range(first, last).map((revision) => [revision, 1]);
  expect(tries).toEqual([...once(1, 50), [50, 2], ...once(51, 200)]);
  expect((await pulls()) - pullsBefore).toBeLessThan(20);
});

it.each([
  { call: () => new Muster({ URL: fleet.url }), says: /^URL: is not an option of new Muster; use url/ },
  { call: () => new Muster(fleet.url), says: /options of new Muster are not an object/ },
  { call: () => muster.watch({ selector: { app: 'web' } }).next(), says: /^selector: is not a string/ },
  { call: () => muster.watch({ service: null }).next(), says: /^service: is not a string/ },
  { call: () => muster.watch({ state: [] }).next(), says: /^state: is empty/ },
  { call: () => muster.subscribe(undefined, () => undefined), says: /^name: is not a string/ },
  { call: () => muster.subscribe('audit', { namespace: 'shop' }), says: /^handle: is not a function/ },
  { call: () => muster.subscribe('audit', () => undefined, { batchSize: 0 }), says: /^batchSize: is not a whole/ },
  { call: () => muster.deleteSubscription('audit', { ns: 'shop' }), says: /^ns: is not an option/ },
  { call: () => muster.viewService({ service: 'web' }), says: /^service: is not a string/ },
  { call: () => muster.register(), says: /options of register are not an object/ },
])('refuses a slip in a call with $says', async ({ call, says }) => {
  await expect(async () => call()).rejects.toMatchObject({ code: 'invalid', message: expect.stringMatching(says) });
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
  const { fleet, muster } = await startOwnFleet();
  const write = await eventWriter(fleet, 'lost');
  await write(['a', 'a']);
  const [events, outages] = [[], []];
  const onDisconnect = (error) => outages.push(error.code);
  const options = { namespace: 'lost', since: '1h', signal: stopper().signal, onDisconnect };
  const failure = muster.subscribe('audit', (event) => void events.push(event), options).catch((error) => error);
  await expect.poll(() => revisionsIn(events)).toEqual({ a: [1, 2] });
  await fleet.nats.restart({ wipe: true });
  expect(await failure).toMatchObject({ code: 'not-found', message: expect.stringContaining('lost with the store') });
  expect(outages).toEqual(['unavailable']);
});
