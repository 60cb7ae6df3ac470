import { kinds, streams, Workload } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { startNats, testContext } from '@muster/testing';
import { beforeEach, expect, it } from 'vitest';
import { GroupCommit } from './group-commit.ts';
import { readRecord } from './records.ts';
import { openStream } from './streams.ts';

const STREAM = streams.resources;
let nats, bus, commits;

beforeEach(async () => {
  const context = testContext();
  nats = await startNats();
  bus = Bus.forService(context, { natsUrl: nats.url });
  await bus.whenConnected(context.scope.signal);
  await openStream(bus, STREAM);
  commits = new GroupCommit(bus);
});

const writesOf = (count, change = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({
    key: kinds.Workload.key('default', `w-${index}`),
    data: Workload.encode(Workload.create({ spec: { weight: index } })),
    expected: 0,
    ...change(index),
  }));
const writeAll = (writes) => Promise.all(writes.map((write) => commits.write([write])));
const storedFor = (writes) => Promise.all(writes.map(({ key }) => readRecord(bus, STREAM, { last_by_subj: key })));
const isBatched = async (seq) =>
  (await bus.manager.streams.getMessage(STREAM.name, { seq })).header.has('Nats-Batch-Id');

it('gives each of many writes its own sequence, and batches them where the server can', async () => {
  const writes = writesOf(100, (index) => (index === 50 ? { data: undefined } : {}));
  const sequences = await writeAll(writes);
  const stored = await storedFor(writes);
  expect(stored.map(({ sequence }) => sequence)).toEqual(sequences);
  expect(stored.map(({ data }) => data && [...data])).toEqual(writes.map(({ data }) => data && [...data]));
  expect([await isBatched(1), await isBatched(100)]).toEqual([false, true]);
});

it.each([
  { name: 'a conflict', index: 50, spoil: { expected: 7 } },
  { name: 'a conflict in the last write', index: 99, spoil: { expected: 7 } },
  { name: 'a second write to a key', index: 50, spoil: { key: kinds.Workload.key('default', 'w-49') } },
])('lets $name refuse no other write', async ({ index: bad, spoil }) => {
  const sequences = await writeAll(writesOf(100, (index) => (index === bad ? spoil : {})));
  expect(sequences.flatMap((sequence, index) => (sequence === undefined ? [index] : []))).toEqual([bad]);
  expect((await openStream(bus, STREAM)).lastSequence).toBe(99);
});

it('stores the writes of one call together or not at all, whatever becomes of the others', async () => {
  const writes = writesOf(1500, (index) => (index === 555 ? { expected: 7 } : {}));
  const units = Array.from({ length: 15 }, (_, unit) => writes.slice(100 * unit, 100 * unit + 100));
  const firsts = await Promise.all(units.map((unit) => commits.write(unit)));
  expect(firsts).toEqual([1, 101, 201, 301, 401, undefined, 501, 601, 701, 801, 901, 1001, 1101, 1201, 1301]);
  expect((await openStream(bus, STREAM)).lastSequence).toBe(1400);
});

it('lets a record that is too large fail alone', async () => {
  const writes = writesOf(100, (index) => (index === 50 ? { data: new Uint8Array(2 ** 21) } : {}));
  const outcomes = await Promise.allSettled(writes.map((write) => commits.write([write])));
  expect(outcomes.filter(({ reason }) => reason)).toMatchObject([{ reason: { code: 'invalid' } }]);
});

it('writes to a stream that an older server made, and then has it take batches', async () => {
  await bus.manager.streams.update(STREAM.name, { allow_atomic: false });
  expect(new Set(await writeAll(writesOf(100)))).toHaveProperty('size', 100);
  await openStream(bus, STREAM);
  const takesBatches = async () => Boolean((await bus.manager.streams.info(STREAM.name)).config.allow_atomic);
  await expect.poll(takesBatches).toBe(true);
});

it('fails the writes that wait when the server is lost', async () => {
  await nats.freeze();
  const outcomes = Promise.allSettled(writesOf(100).map((write) => commits.write([write])));
  await nats.kill();
  expect(new Set((await outcomes).map(({ reason }) => reason?.code))).toEqual(new Set(['unavailable']));
});
