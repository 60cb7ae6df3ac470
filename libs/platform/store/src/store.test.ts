import { cpSync, rmSync } from 'node:fs';
import { healthEvents, kinds, streams, Workload } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { fakeClock, metricIn, startNats, startProxy, tempDir, testContext } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { compact } from './compact.ts';
import { readRange } from './range.ts';
import { readRecord, writeRecord } from './records.ts';
import { Store } from './store.ts';
import { openStream, UnusableStoreError } from './streams.ts';

const workload = (name, address = '') =>
  Workload.create({ metadata: { namespace: 'default', name }, spec: { address } });
const keyOf = (name) => kinds.Workload.key('default', name);

/** `busClock` times its waits for NATS, and `clock` all else. */
function begin({ url }, { clock, busClock } = {}) {
  const context = testContext('test', clock);
  const bus = new Bus(context, { url, identity: { namespace: '', name: 'test' }, clock: busClock });
  const store = new Store(bus);
  const table = store.table(kinds.Workload);
  store.table(healthEvents);
  store.start();
  return {
    ...{ context, bus, store, table },
    put: (name, address) => table.update(keyOf(name), () => workload(name, address)),
    names: () => [...table.values()].map(({ metadata }) => metadata.name).sort(),
    synced: () => store.changes.until(() => store.synced, context.scope.signal),
  };
}

async function open(server, clocks = {}) {
  const opened = begin(server, clocks);
  await opened.synced();
  return opened;
}

describe('a table', () => {
  it('holds the latest of every record by the time it says synced', async () => {
    const nats = await startNats();
    const writer = await open(nats);
    const names = Array.from({ length: 1500 }, (_, i) => `w-${i}`);
    // Large enough that the replay needs flow control.
    for (const round of ['a', 'b']) await Promise.all(names.map((name) => writer.put(name, round.repeat(3600))));
    await writer.table.update(keyOf('w-0'), () => undefined);

    const { table } = await open(nats);
    expect(table.size).toBe(1499);
    expect(new Set([...table.values()].map(({ spec }) => spec.address[0]))).toEqual(new Set('b'));
    expect([...table.tombstones.keys()]).toEqual([keyOf('w-0')]);
  });

  it('loses no update between writers that race', async () => {
    const nats = await startNats();
    const writers = await Promise.all([open(nats), open(nats), open(nats)]);
    const append = (current) => workload('a', `${current?.spec.address ?? ''}x`);
    let stored = 0;
    await Promise.all(
      writers.map(async ({ table }) => {
        for (let i = 0; i < 30; i++)
          await table.update(keyOf('a'), append).then(
            () => stored++,
            () => {},
          );
      }),
    );
    expect(stored).toBeGreaterThan(30);
    for (const { table } of writers) await expect.poll(() => table.get(keyOf('a')).spec.address.length).toBe(stored);
  });

  it('writes nothing for an equal record, tells of each change once, and keeps its indexes', async () => {
    const { table, put, context } = await open(await startNats());
    const byAddress = table.index(({ spec }) => [spec.address]);
    const seen = [];
    table.changes.on(context.scope, ({ sequence, current }) => seen.push([sequence, current?.spec.address]));
    for (const address of ['x', 'x', 'y']) await put('a', address);
    expect([...byAddress.terms()]).toEqual(['y']);
    await table.update(keyOf('a'), () => undefined);
    await put('a', 'z');
    await table.watch.reach(4);
    expect(seen).toEqual([
      [1, 'x'],
      [2, 'y'],
      [3, undefined],
      [4, 'z'],
    ]);
  });

  it('counts and drops what does not decode, keeps the record before, and its writer stores that again', async () => {
    const nats = await startNats();
    const { bus, context, table, put } = await open(nats);
    compact({ ...context, bus }, table);
    const [key, stored] = [keyOf('a'), await put('a', 'x')];
    const strangers = [Uint8Array.of(255, 255, 255), new Uint8Array(), kinds.Workload.codec.encode(workload('b', 'x'))];
    for (const [i, bytes] of strangers.entries()) {
      await bus.connection.request(key, bytes);
      await expect.poll(() => table.sequenceOf(key)).toBe(3 + 2 * i);
    }
    expect(metricIn(await context.endpoints.registry.render(), 'muster_bus_dropped_messages_total')).toBe(3);
    expect((await open(nats)).table.get(key)).toEqual(stored);
  });

  it('purges a record a day after its end, and can then write its key again', async () => {
    const nats = await startNats();
    const clock = fakeClock();
    const [writer, other] = await Promise.all([open(nats, { clock }), open(nats)]);
    await Promise.all([writer.put('old'), writer.put('kept')]);
    await writer.table.update(keyOf('old'), () => undefined);
    await other.table.watch.reach(3);
    await clock.advance(25 * 3600_000);
    compact({ ...writer.context, bus: writer.bus }, writer.table);
    await expect.poll(() => writer.table.tombstones.size).toBe(0);

    const records = await readRange(writer.bus, {
      stream: streams.resources,
      filters: ['muster.v1.resource.>'],
      from: 1,
      limit: 9,
    });
    expect(records.map(({ key }) => key)).toEqual([keyOf('kept')]);
    await other.put('old');
    await expect.poll(writer.names).toEqual(['kept', 'old']);
  });
});

it('refuses replicas on a lone server', async () => {
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: (await startNats()).url, replicas: 3 });
  await bus.whenConnected(context.scope.signal);
  await expect(openStream(bus, streams.resources)).rejects.toThrow(/--replicas 3 needs a cluster/);
});

describe('a watch', () => {
  it('is unready without its server, keeps what it knew, and goes on in the same epoch', async () => {
    const nats = await startNats();
    const { context, store, table, put, names, synced } = await open(nats);
    await put('a');
    const { epoch } = table.watch;
    await nats.kill();
    await expect.poll(() => store.synced).toBe(false);
    expect(await context.endpoints.readiness.passes()).toBe(false);
    expect(await context.endpoints.liveness.passes()).toBe(true);
    expect(names()).toEqual(['a']);
    await expect(put('b')).rejects.toMatchObject({ code: 'unavailable' });

    await nats.restart();
    await (await open(nats)).put('c');
    await synced();
    await expect.poll(names).toEqual(['a', 'c']);
    expect(table.watch.epoch).toBe(epoch);
  });

  it('notices a silent link, and misses nothing', async () => {
    const nats = await startNats();
    const proxy = await startProxy(nats);
    const busClock = fakeClock({ isTicking: true });
    const [writer, reader] = await Promise.all([open(nats), open(proxy, { busClock })]);
    proxy.cut();
    await writer.put('a');
    await busClock.runUntil(expect.poll(() => reader.store.synced).toBe(false));
    proxy.disconnect();
    proxy.heal();
    await expect.poll(reader.names).toEqual(['a']);
  });

  it('reopens a consumer that the server has dropped', async () => {
    const busClock = fakeClock({ isTicking: true });
    const { bus, table, names } = await open(await startNats(), { busClock });
    for await (const { name } of bus.manager.consumers.list(streams.resources.name)) {
      await bus.manager.consumers.delete(streams.resources.name, name);
    }
    await bus.connection.request(keyOf('a'), Workload.encode(workload('a')));
    await busClock.advance(5000);
    await expect.poll(names).toEqual(['a']);
    expect(table.watch.position).toBe(1);
  });

  it('starts a new epoch on a new store', async () => {
    const nats = await startNats();
    const { table, put, names, synced } = await open(nats);
    await put('a');
    const { epoch } = table.watch;
    await nats.restart({ wipe: true });
    await expect.poll(() => table.watch.epoch).not.toBe(epoch);
    await synced();
    await put('b');
    expect(names()).toEqual(['b']);
  });

  it.each([
    { name: 'rewound', regrowth: [] },
    { name: 'rewound and has grown again', regrowth: ['x', 'y', 'z'] },
  ])('starts a new epoch on a store that was $name', async ({ regrowth }) => {
    const nats = await startNats();
    const proxy = await startProxy(nats);
    const { table, put, names, store, synced } = await open(proxy);
    const restartAfter = async (step) => {
      await nats.stop();
      await expect.poll(() => store.synced).toBe(false);
      step();
      await nats.restart();
    };
    const copy = tempDir();
    await put('a');
    await restartAfter(() => cpSync(`${nats.dataDir}/jetstream`, copy, { recursive: true }));
    await synced();
    await put('b');
    await table.watch.reach(2);
    const { epoch } = table.watch;

    await restartAfter(() => {
      proxy.cut();
      rmSync(`${nats.dataDir}/jetstream`, { recursive: true });
      cpSync(copy, `${nats.dataDir}/jetstream`, { recursive: true });
    });
    const busClock = fakeClock({ isTicking: true });
    const newcomer = await open(nats, { busClock });
    for (const name of regrowth) await newcomer.put(name);
    proxy.heal();
    await expect.poll(names).toEqual(['a', ...regrowth]);
    expect(table.watch.epoch).not.toBe(epoch);
    // It looks at the stream's epoch every five seconds.
    await busClock.advance(5000);
    await expect.poll(() => newcomer.table.watch.epoch).toBe(table.watch.epoch);
  });

  it('stops the process on a NATS that is too old, and names the cure', async () => {
    const nats = await startNats();
    const { bus } = await open(nats);
    bus.connection.info.version = '2.14.9';
    await expect(openStream(bus, streams.resources)).rejects.toThrow(
      new UnusableStoreError(
        `NATS at ${nats.url} is 2.14.9, and Muster needs 2.15.0 or later; upgrade it, which keeps its data`,
      ),
    );
  });

  it('stops the process at a format that it does not know', async () => {
    const nats = await startNats();
    const { bus, context } = await open(nats);
    await bus.manager.streams.update(streams.resources.name, {
      metadata: { 'muster.epoch': 'x', 'muster.format': '3' },
    });
    await context.scope.end();
    await expect(begin(nats).context.exited).rejects.toThrow(
      'has format 3 and this release reads up to format 2; upgrade Muster',
    );
  });
});

it('fails reads and writes at once when the connection is lost', async () => {
  const proxy = await startProxy(await startNats());
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: proxy.url });
  await bus.whenConnected(context.scope.signal);
  proxy.cut();
  const requests = Promise.allSettled([
    openStream(bus, streams.leases),
    readRecord(bus, streams.leases, { seq: 1 }),
    writeRecord(bus, 'key', undefined, 0),
  ]);
  proxy.disconnect();
  for (const { reason } of await requests) expect(reason.message).toContain('the connection to NATS was lost');
});
