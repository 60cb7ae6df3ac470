import { get } from 'node:http';
import { metricIn, onCleanup, startProxy } from '@muster/testing';
import { createParser } from 'eventsource-parser';
import { beforeAll, expect, it } from 'vitest';
import { eventWriter, range, revisionsIn, stopper } from './support/events.ts';
import { startFleet } from './support/fleet.ts';
import { listenTo, problem, send } from './support/http.ts';
import { Muster, MusterError } from './support/sdk.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet({ services: ['gateway'] });
});

const names = (count) => range(1, count).map((i) => `w-${i}`);
const rounds = (workloads, count) => range(1, count).flatMap(() => workloads);
const eventsOf = ({ events }) => events.map(({ data }) => data).filter(({ workload }) => workload);
const metric = async (name) => metricIn((await send(fleet, 'GET /metrics')).body, `muster_${name}`);

async function cursorIn(namespace) {
  const stream = await listenTo(fleet, `/v1/events?namespace=${namespace}`);
  await stream.until('synced');
  return stream.events.at(-1).id;
}

/** A line for each update of a watch. */
function follow(options, url = fleet.url) {
  const lines = [];
  const stop = stopper();
  const done = (async () => {
    for await (const { type, event, gap, selected } of new Muster({ url }).watch({ ...options, signal: stop.signal })) {
      const words = [type, event && `${event.workload}@${event.revision}`, gap && 'gap', selected === false && 'out'];
      lines.push(words.filter(Boolean).join(' '));
    }
  })();
  return {
    stop,
    done,
    sees: (...want) =>
      expect
        .poll(() => lines)
        .toEqual(want)
        .then(() => lines.splice(0)),
  };
}

it('replays several pages in order while changes go on, and tells of what left the filter in any of them', async () => {
  const write = await eventWriter(fleet, 'long');
  await write(['early', 'late']);
  const cursor = await cursorIn('long');
  await write('early', { state: 'dead' });
  await write(rounds(names(50), 90));
  await write(['early', 'late'], { state: 'dead' });

  const [stream] = await Promise.all([
    listenTo(fleet, `/v1/events?namespace=long&state=healthy&cursor=${cursor}`),
    write(rounds(names(50), 10)),
  ]);
  await stream.until('synced');
  await write('last');
  await stream.until('health last healthy');
  const want = Object.fromEntries(names(50).map((name) => [name, range(1, 100)]));
  expect(revisionsIn(eventsOf(stream))).toEqual({ ...want, early: [2], late: [2], last: [1] });
  expect(eventsOf(stream).filter(({ gap }) => gap)).toEqual([]);
});

it('drops a client that stops reading, without delaying another, and lets it resume where it was cut', async () => {
  const write = await eventWriter(fleet, 'slow');
  const quick = await listenTo(fleet, '/v1/events?namespace=slow');
  const response = await new Promise((resolve) => get(`${fleet.url}/v1/events?namespace=slow`, resolve));
  onCleanup(() => void response.destroy());
  await quick.until('synced');

  // Far more than the backlog and the kernel's buffers hold together.
  const reason = 'x'.repeat(100_000);
  for (let round = 1; round <= 20; round++) {
    await write(names(15), { reason });
    await expect.poll(() => eventsOf(quick).length).toBe(15 * round);
  }

  const received = [];
  const parser = createParser({ onEvent: ({ id, data }) => received.push({ id, data: JSON.parse(data) }) });
  for await (const chunk of response.setEncoding('utf8')) parser.feed(chunk);
  // All that was kept for it is what the sockets held.
  expect(received.length).toBeLessThan(150);
  expect(await metric('event_streams_dropped_total')).toBe(1);

  const resumed = await listenTo(fleet, '/v1/events?namespace=slow', { 'last-event-id': received.at(-1).id });
  await resumed.until('synced');
  expect(revisionsIn(eventsOf({ events: [...received, ...resumed.events] }))).toEqual(revisionsIn(eventsOf(quick)));
});

it('flags a gap in the history, and not the revisions that a filter skips', async () => {
  const write = await eventWriter(fleet, 'gaps');
  await write(['calm', 'busy', 'hidden'], { state: 'dead', labels: { app: 'a' } });
  const proxy = await startProxy(fleet);
  const watch = follow({ namespace: 'gaps', state: ['dead'], selector: 'app=a' }, proxy.url);
  await watch.sees('snapshot busy@1', 'snapshot calm@1', 'snapshot hidden@1', 'synced');
  await write(['calm', 'calm', 'calm']);
  await write('calm', { state: 'dead', labels: { app: 'a' } });
  await write('hidden', { state: 'dead' });
  await watch.sees('change calm@2 out', 'change calm@5', 'change hidden@2 out');

  proxy.cut();
  proxy.disconnect();
  await write(rounds(['busy'], 300));
  await write(rounds(['hidden'], 200));
  await write('hidden', { state: 'dead', labels: { app: 'a' } });
  proxy.heal();
  await watch.sees('disconnected', 'change busy@46 gap out', 'change hidden@203', 'synced');
  watch.stop.abort();
  await watch.done;
});

it('starts from a time or a duration', async () => {
  const write = await eventWriter(fleet, 'past');
  await write(['a', 'b']);
  const before = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(before);
  const since = new Date();
  await write(['a', 'a']);
  await follow({ namespace: 'past', since }).sees('change a@2', 'change a@3', 'synced');
  const now = follow({ namespace: 'past', since: '0s' });
  await now.sees('synced');
  await write('b');
  await now.sees('change b@2');

  const command = fleet.spawnMuster(['watch', '-n', 'past', '--since', '1h', '-o', 'json']);
  await expect
    .poll(() => revisionsIn(command.stdout.map((line) => JSON.parse(line))))
    .toEqual({ a: [1, 2, 3], b: [1, 2] });
  expect(await send(fleet, 'GET /v1/events?since=soon')).toMatchObject(problem(400, 'invalid', /^since: "soon"/));
});

it.each([
  { options: { state: 'sick' }, says: /^state: "sick" is not a state/ },
  { options: { service: '' }, says: /^service: is empty/ },
  { options: { servise: 'web' }, says: /^servise: is not an option/ },
  { options: { since: new Date(NaN) }, says: /^since: / },
])('refuses a watch with $options', async ({ options, says }) => {
  const error = await follow(options).done.catch((error) => error);
  expect(error).toBeInstanceOf(MusterError);
  expect(error).toMatchObject({ code: 'invalid', message: expect.stringMatching(says) });
});

it('starts a watch over when the store is lost, while a view holds what it knew until there is news', async () => {
  const routable = { routable: true, weight: 1, mesh: 'muster-system/default' };
  await (
    await eventWriter(fleet, 'lost')
  )(['a', 'b', 'c'], routable);
  const watch = follow({ namespace: 'lost' });
  const view = await new Muster({ url: fleet.url }).viewService('web', { namespace: 'lost', signal: stopper().signal });
  await watch.sees('snapshot a@1', 'snapshot b@1', 'snapshot c@1', 'synced');

  await fleet.nats.restart({ wipe: true });
  await watch.sees('reset', 'synced');
  const write = await eventWriter(fleet, 'lost');
  await write('b', { state: 'unknown' });
  await write('c', { state: 'dead' });
  await watch.sees('change b@1', 'change c@1');
  await expect.poll(() => view.instances.map(({ workload }) => workload)).toEqual(['a', 'b']);
});
