import { get } from 'node:http';
import { eventWriter, listenTo, metricIn, onCleanup, range, revisionsIn, send } from '@muster/testing';
import { createParser } from 'eventsource-parser';
import { beforeAll, expect, it, vi } from 'vitest';
import { startGateway } from '../test/gateway.ts';
import { StreamClient } from './client.ts';

let gateway;
beforeAll(async () => {
  gateway = await startGateway();
});

const names = (count) => range(1, count).map((i) => `w-${i}`);
const rounds = (workloads, count) => range(1, count).flatMap(() => workloads);
const eventsOf = ({ events }) => events.map(({ data }) => data).filter(({ workload }) => workload);
const metric = async (name) => metricIn((await send(gateway, 'GET /metrics')).body, `muster_${name}`);

async function cursorIn(namespace) {
  const stream = await listenTo(gateway, `/v1/events?namespace=${namespace}`);
  await stream.until('synced');
  return stream.events.at(-1).id;
}

it('replays several pages in order while changes go on, and tells of what left the filter in any of them', async () => {
  const write = await eventWriter(gateway, 'long');
  await write(['early', 'late']);
  const cursor = await cursorIn('long');
  await write('early', { state: 'dead' });
  await write(rounds(names(50), 90));
  await write(['early', 'late'], { state: 'dead' });

  const [stream] = await Promise.all([
    listenTo(gateway, `/v1/events?namespace=long&state=healthy&cursor=${cursor}`),
    write(rounds(names(50), 10)),
  ]);
  await stream.until('synced');
  await write('last');
  await stream.until('health last healthy');
  const want = Object.fromEntries(names(50).map((name) => [name, range(1, 100)]));
  expect(revisionsIn(eventsOf(stream))).toEqual({ ...want, early: [2], late: [2], last: [1] });
  expect(eventsOf(stream).filter(({ gap }) => gap)).toEqual([]);
});

it('gives each of the watchers that begin together its own moment of the workloads, and every change after it', async () => {
  const write = await eventWriter(gateway, 'crowd');
  await write(names(1000));
  const watch = () => listenTo(gateway, '/v1/events?namespace=crowd&state=healthy');
  const streams = [];
  for (const name of names(4)) {
    const [, ...begun] = await Promise.all([write([name, 'w-999']), watch(), watch()]);
    streams.push(...begun);
  }
  await write('last');
  for (const stream of streams) {
    await stream.until('health last healthy');
    const seen = revisionsIn(eventsOf(stream));
    expect(Object.keys(seen)).toHaveLength(1001);
    expect(seen['w-999']).toEqual(range(seen['w-999'][0], 5));
    expect(names(4).map((name) => seen[name].at(-1))).toEqual([2, 2, 2, 2]);
  }
});

it('gives each of the watchers that resume together what follows its own cursor, and what came after the reading', async () => {
  const write = await eventWriter(gateway, 'together');
  const cursors = [];
  for (let round = 0; round < 3; round++) {
    cursors.push(await cursorIn('together'));
    await write(names(40));
  }
  const resume = (cursor) => listenTo(gateway, `/v1/events?namespace=together&cursor=${cursor}`);
  await (await resume(cursors[0])).until('synced');
  await write(names(40));
  for (const [had, stream] of (await Promise.all(cursors.map(resume))).entries()) {
    await stream.until('synced');
    expect(Object.values(revisionsIn(eventsOf(stream)))).toEqual(names(40).map(() => range(had + 1, 4)));
  }
});

it('drops a client that stops reading, without delaying another, and lets it resume where it was cut', async () => {
  const write = await eventWriter(gateway, 'slow');
  const quick = await listenTo(gateway, '/v1/events?namespace=slow');
  const response = await new Promise((resolve) => get(`${gateway.url}/v1/events?namespace=slow`, resolve));
  onCleanup(() => void response.destroy());
  await quick.until('synced');

  // Far more than the backlog and the kernel's buffers hold together.
  const reason = 'x'.repeat(100_000);
  for (let round = 1; round <= 30; round++) {
    await write(names(15), { reason });
    await expect.poll(() => eventsOf(quick).length).toBe(15 * round);
  }

  const received = [];
  const parser = createParser({ onEvent: ({ id, data }) => received.push({ id, data: JSON.parse(data) }) });
  for await (const chunk of response.setEncoding('utf8')) parser.feed(chunk);
  // All that was kept for it is what the sockets held.
  expect(received.length).toBeLessThan(150);
  expect(await metric('event_streams_dropped_total')).toBe(1);

  const resumed = await listenTo(gateway, '/v1/events?namespace=slow', { 'last-event-id': received.at(-1).id });
  await resumed.until('synced');
  expect(revisionsIn(eventsOf({ events: [...received, ...resumed.events] }))).toEqual(revisionsIn(eventsOf(quick)));
});

it('looks at a change only for the watchers that it concerns, whatever they filter by', async () => {
  const own = await startGateway();
  const write = await eventWriter(own, 'many');
  const names = Array.from({ length: 12 }, (_, i) => `w-${i}`);
  for (const name of names) await write(name, { agent: name, labels: { env: 'prod', id: name } });
  const queries = names.flatMap((name) => [`workload=${name}`, `agent=${name}`, `labelSelector=env=prod,id=${name}`]);
  const watchers = await Promise.all(queries.map((query) => listenTo(own, `/v1/events?namespace=many&${query}`)));
  const snapshots = await Promise.all(watchers.map((watcher) => watcher.until('synced')));
  expect(snapshots).toEqual(queries.map((_, i) => [`health ${names[Math.floor(i / 3)]} healthy`, 'synced']));
  const take = vi.spyOn(StreamClient.prototype, 'take');
  await write('w-0', { state: 'dead' });
  await Promise.all(watchers.slice(0, 3).map((watcher) => watcher.until('health w-0 dead')));
  expect(take).toHaveBeenCalledTimes(3);
  take.mockRestore();
});
