import { kinds, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { startNats, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { readLatest, readRange } from './range.ts';
import { writeRecord } from './records.ts';
import { openStream, streamInfo } from './streams.ts';

const stream = streams.resources;

async function open() {
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: (await startNats()).url });
  await bus.whenConnected(context.scope.signal);
  await openStream(bus, stream);
  return bus;
}

it('reads more than one batch, in order, with tombstones, and makes no consumer', async () => {
  const bus = await open();
  const keyOf = (index) => [kinds.Workload, kinds.Agent][index % 2].key('default', `w-${index}`);
  const indexes = Array.from({ length: 2500 }, (_, index) => index);
  await Promise.all(indexes.map((index) => writeRecord(bus, keyOf(index), index ? Uint8Array.of(1) : undefined, 0)));
  const filters = [kinds.Workload, kinds.Agent].map(({ prefix }) => `${prefix}>`);

  const all = await readRange(bus, { stream, filters, from: 1, limit: Infinity });
  expect(all.map(({ key }) => key)).toEqual(indexes.map(keyOf));
  expect(all.filter(({ data }) => !data)).toMatchObject([{ sequence: 1 }]);
  const page = await readRange(bus, { stream, filters, from: 7, limit: 1100 });
  expect(page.map(({ key }) => key)).toEqual(indexes.slice(6, 1106).map(keyOf));
  expect(await readRange(bus, { stream, filters, from: 2501, limit: 1 })).toEqual([]);

  await writeRecord(bus, keyOf(2), Uint8Array.of(2), 3);
  const latest = new Map();
  for await (const { key, data } of readLatest(bus, stream, filters[0])) latest.set(key, data?.[0]);
  expect([latest.size, latest.get(keyOf(2))]).toEqual([1250, 2]);
  expect((await streamInfo(bus, stream)).state.consumer_count).toBe(0);
});

it('brings the settings of an earlier release up to date, but keeps a longer history', async () => {
  const bus = await open();
  await bus.manager.streams.update(stream.name, { allow_direct: false, max_consumers: -1, max_msgs_per_subject: 99 });
  await openStream(bus, stream);
  expect((await streamInfo(bus, stream)).config).toMatchObject({
    allow_direct: true,
    max_consumers: 1_000_000,
    max_msgs_per_subject: 99,
  });
});

it('reads from a time under several filters, though one of them has only later records', async () => {
  const bus = await open();
  const write = (kind, name) => bus.connection.request(kind.key('default', name), Uint8Array.of(0));
  const filters = [kinds.Workload, kinds.Remediation].map(({ prefix }) => `${prefix}>`);
  const sequencesSince = async (time) =>
    (await readRange(bus, { stream, filters, from: new Date(time), limit: 9 })).map(({ sequence }) => sequence);

  await write(kinds.Workload, 'early');
  const time = Date.now() + 1;
  await expect.poll(Date.now).toBeGreaterThan(time);
  expect(await sequencesSince(time)).toEqual([]);
  await write(kinds.Workload, 'late');
  for (const name of ['first', 'second']) await write(kinds.Remediation, name);
  expect(await sequencesSince(time)).toEqual([2, 3, 4]);
});
