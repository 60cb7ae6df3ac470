import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HealthEvent, healthEvents, JOURNAL_SUBJECT, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { natsSettings } from '@muster/platform/nats-server';
import { fakeClock, range, startNats, storeEvents, tempDir, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { readRange } from '../range.ts';
import { firstSequenceAt } from '../since.ts';
import { Store } from '../store.ts';
import { editMetadata, FORMAT, openStream, streamInfo } from '../streams.ts';
import { trimHistories } from '../trim.ts';
import { JournalWriter } from './writer.ts';

const event = (workload, revision = 1, more = {}) =>
  HealthEvent.create({ namespace: 'default', workload, revision, state: 'healthy', ...more });
const keyOf = (workload) => healthEvents.keyOf(event(workload));
const nameOf = ({ workload, revision }) => `${workload}${revision}`;

async function open({ url }, clock) {
  const context = testContext();
  const bus = new Bus(context, { url, identity: { namespace: '', name: 'test' }, clock });
  const store = new Store(bus);
  const table = store.table(healthEvents);
  const seen = [];
  table.changes.on(context.scope, ({ sequence, current, final }) => seen.push([sequence, nameOf(current ?? final)]));
  store.start();
  await store.changes.until(() => store.synced, context.scope.signal);
  const listed = (records) => records.map(({ sequence, data }) => [sequence, nameOf(HealthEvent.decode(data))]);
  const everything = { stream: streams.health, filters: ['>'], from: 1, limit: Infinity };
  return {
    ...{ bus, store, table, seen, listed, watch: table.watch },
    projected: async () => listed(await readRange(bus, everything)),
    names: () => [...table.values()].map(nameOf).sort(),
    lead() {
      const scope = context.scope.child();
      const writer = new JournalWriter({ ...context, scope, bus, isLeading: () => !scope.isOver() }, table.watch);
      const put = (...events) => {
        for (const each of events) writer.put(table, healthEvents.keyOf(each), each);
        return writer.stored();
      };
      return { writer, scope, put };
    },
  };
}

const numbered = (...names) => names.map((name, index) => [index + 1, name]);

it('stores what is put together in one message, and shows it to nobody before that', async () => {
  const nats = await startNats();
  const [leader, follower] = [await open(nats), await open(nats)];
  const { writer, put } = leader.lead();
  const stored = put(event('a'), event('b'), event('a', 2), event('b', 2, { state: 'removed' }));
  expect([writer.get(leader.table, keyOf('a')).revision, writer.get(leader.table, keyOf('b'))]).toEqual([2, undefined]);
  expect(leader.seen).toEqual([]);
  await stored;
  const all = numbered('a1', 'b1', 'a2', 'b2');
  expect([leader.seen, (await streamInfo(leader.bus, streams.journal)).state.messages]).toEqual([all, 1]);
  await expect.poll(() => follower.seen).toEqual(all);
  await expect.poll(leader.projected).toEqual(all);
});

it('splits what does not fit in a message, and refuses a record that fits in none', async () => {
  const leader = await open(await startNats());
  const { put } = leader.lead();
  expect(() => put(event('huge', 1, { reason: 'x'.repeat(2 ** 20) }))).toThrow('too large for NATS');
  await put(...range(1, 1500).map((n) => event(`w${n % 100}-`, n, { reason: 'x'.repeat(1000) })));
  await expect.poll(leader.projected).toEqual(leader.seen);
  expect(leader.seen).toHaveLength(1500);
});

it('lets one of two leaders win, and has the other drop all that rests on its write', async () => {
  const nats = await startNats();
  const replicas = [await open(nats), await open(nats)];
  const leaders = replicas.map((replica) => replica.lead());
  const outcomes = await Promise.allSettled(leaders.map(({ put }, index) => put(event('a', index + 1))));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  const winner = outcomes.findIndex(({ status }) => status === 'fulfilled');
  const [loser, replica] = [leaders[1 - winner], replicas[1 - winner]];
  await expect.poll(() => loser.writer.get(replica.table, keyOf('a'))?.revision).toBe(winner + 1);
  await loser.put(event('b'));
  await expect.poll(replica.projected).toEqual(numbered(`a${winner + 1}`, 'b1'));
});

it('serves what only the journal has, and projects it once under the next leader', async () => {
  const nats = await startNats();
  const { bus } = await open(nats);
  await storeEvents(bus, [event('a')]);
  await storeEvents(bus, [event('a', 2), event('b')], { isProjected: false });
  await bus.connection.request(keyOf('a'), HealthEvent.encode(event('a', 2)));
  const late = await open(nats);
  expect([late.names(), await late.watch.lastSequence()]).toEqual([['a2', 'b1'], 3]);
  const history = (filter) => late.watch.read({ filters: [filter], from: 1, limit: Infinity }).then(late.listed);
  expect(await history('muster.v1.health.*.*.b')).toEqual([[3, 'b1']]);
  expect(await history('muster.v1.health.>')).toEqual(numbered('a1', 'a2', 'b1'));

  const { epoch } = late.watch;
  await late.lead().put(event('c'));
  await expect.poll(late.projected).toEqual(numbered('a1', 'a2', 'b1', 'c1'));
  expect(late.watch.epoch).toBe(epoch);
});

it('dates a record by the journal, however late it is projected', async () => {
  const leader = await open(await startNats());
  await leader.watch.reach(await storeEvents(leader.bus, [event('a'), event('b')], { isProjected: false }));
  const storedAt = Date.now();
  await expect.poll(Date.now).toBeGreaterThan(storedAt);
  const since = new Date();
  await leader.lead().put(event('c'));
  await expect.poll(leader.projected).toHaveLength(3);
  const firstAt = (time) => firstSequenceAt(leader.bus, { stream: streams.health, filters: ['>'] }, time);
  expect(await Promise.all([new Date(0), since, new Date(Date.now() + 1000)].map(firstAt))).toEqual([1, 3, 4]);
});

it('stops taking batches while the projection is stuck, and loses none', async () => {
  const leader = await open(await startNats());
  const { put } = leader.lead();
  await put();
  const limit = (bytes) => leader.bus.manager.streams.update(streams.health.name, { max_msg_size: bytes });
  await limit(10);
  await put(...range(1, 8000).map((n) => event(`w${n}-`)));
  await expect(put(event('refused'))).rejects.toThrow('JetStream refused a write');
  await limit(-1);
  await expect.poll(async () => (await streamInfo(leader.bus, streams.health)).state.messages).toBe(8000);
  await put(event('next'));
  expect(leader.seen.slice(-2)).toEqual([
    [8000, 'w8000-1'],
    [8001, 'next1'],
  ]);
});

it.for([
  ["Muster's", natsSettings('default'), '2500'],
  ['its own', { jetstream: {} }, '500'],
])(
  'projects a storm in as few writes as a server with %s settings takes',
  async ([, settings, lastWrite], { skip }) => {
    skip(Boolean(process.env.TEST_NATS_SIMULATED), 'the simulated server reads no settings');
    const file = join(tempDir(), 'nats.conf');
    writeFileSync(file, JSON.stringify(settings));
    const leader = await open(await startNats(file));
    await leader.lead().put(...range(1, 2500).map((n) => event(`w${n}-`)));
    await expect.poll(async () => (await streamInfo(leader.bus, streams.health)).state.messages).toBe(2500);
    expect(await leader.projected()).toEqual(leader.seen);
    const last = await leader.bus.manager.streams.getMessage(streams.health.name, { seq: 2500 });
    expect(last.header.get('Nats-Batch-Sequence')).toBe(lastWrite);
  },
);

it('trims the journal behind the projection, and a reader that it has passed goes on from there', async () => {
  const nats = await startNats();
  const clock = fakeClock({ isTicking: true });
  const [leader, follower] = [await open(nats, clock), await open(nats)];
  const { put } = leader.lead();
  const projectedOne = async (revision) => {
    await put(event('a', revision));
    await expect.poll(async () => (await leader.projected()).length).toBe(revision);
  };
  await projectedOne(1);
  await expect.poll(follower.names).toEqual(['a1']);
  const { take } = follower.watch.journal;
  follower.watch.journal.take = () => undefined;
  await projectedOne(2);
  await projectedOne(3);
  for (const revision of [4, 5]) {
    await clock.advance(10_000);
    await expect.poll(() => leader.store.synced).toBe(true);
    await projectedOne(revision);
  }
  await expect.poll(async () => (await streamInfo(leader.bus, streams.journal)).state.first_seq).toBe(4);
  follower.watch.journal.take = take;
  await projectedOne(6);
  await expect.poll(() => follower.seen).toEqual(numbered('a1', 'a2', 'a3', 'a4', 'a5', 'a6'));
});

it("leaves an admin's trim what only the journal has", async () => {
  const { bus, watch, lead, projected } = await open(await startNats());
  for (const name of 'abcd') await watch.reach(await storeEvents(bus, [event(name)], { isProjected: name < 'c' }));
  await trimHistories(bus, 1);
  expect((await streamInfo(bus, streams.journal)).state.first_seq).toBe(3);
  lead();
  await expect.poll(projected).toEqual(numbered('a1', 'b1', 'c1', 'd1'));
});

it("keeps what it has acknowledged when something else takes a record's sequence, and starts a new epoch", async () => {
  const leader = await open(await startNats());
  const { put } = leader.lead();
  await put(event('a'));
  await expect.poll(leader.projected).toHaveLength(1);
  const { epoch } = leader.watch;
  await leader.bus.connection.request(keyOf('stranger'), HealthEvent.encode(event('stranger')));
  await put(event('b'), event('c'));
  await expect.poll(() => leader.store.synced && leader.watch.epoch !== epoch).toBe(true);
  expect(await leader.projected()).toEqual(numbered('a1', 'stranger1', 'b1', 'c1'));
  expect(leader.names()).toEqual(['a1', 'b1', 'c1', 'stranger1']);
});

it('reads what a leader of format 1 has stored past the journal, before its own first batch', async () => {
  const { bus, watch, store, names, lead, projected } = await open(await startNats());
  const { epoch } = watch;
  await bus.connection.request(keyOf('a'), HealthEvent.encode(event('a')));
  const early = lead();
  await expect(early.put(event('b'))).rejects.toThrow('has yet to read');
  await early.scope.end();
  await expect.poll(() => store.synced && names()).toEqual(['a1']);
  await lead().put(event('b'));
  await expect.poll(projected).toEqual(numbered('a1', 'b1'));
  expect(watch.epoch).toBe(epoch);
});

it.each([
  { lost: streams.health, left: [] },
  { lost: streams.journal, left: ['a1'] },
])('starts a new epoch when $lost.name alone is lost', async ({ lost, left }) => {
  const { bus, watch, store, names, lead, projected } = await open(await startNats());
  await storeEvents(bus, [event('a')]);
  await storeEvents(bus, [event('b')], { isProjected: false });
  await watch.reach(2);
  const { epoch } = watch;
  await bus.manager.streams.delete(lost.name);
  watch.reopen();
  await expect.poll(() => store.synced && watch.epoch !== epoch).toBe(true);
  expect(names()).toEqual(left);
  await lead().put(event('c'));
  await expect.poll(projected).toEqual(numbered(...left, 'c1'));
});

it('goes on after a message that is no batch, and after a purge of the journal', async () => {
  const nats = await startNats();
  const first = await open(nats);
  await storeEvents(first.bus, [event('a')]);
  await first.bus.connection.request(JOURNAL_SUBJECT, 'not a batch');
  await first.bus.manager.streams.purge(streams.journal.name);
  await (await open(nats)).lead().put(event('b'));
  await expect.poll(first.names).toEqual(['a1', 'b1']);
});

it('raises the format of every stream before its first batch, also where a migration broke off', async () => {
  const leader = await open(await startNats());
  const { bus } = leader;
  for (const stream of [streams.resources, streams.leases]) {
    await openStream(bus, stream);
    await editMetadata(bus, stream, (metadata) => ({ ...metadata, [FORMAT]: '1' }));
  }
  await leader.lead().put();
  for (const stream of Object.values(streams)) expect((await openStream(bus, stream)).format).toBe(2);
});
