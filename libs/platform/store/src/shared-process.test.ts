import { HealthEvent, healthEvents, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import { onCleanup, startNats } from '@muster/testing';
import { expect, it } from 'vitest';
import { writeRecord } from './records.ts';
import { Store } from './store.ts';
import { openStream } from './streams.ts';

it('has the services of one process hold one object for a health event, until it is removed', async () => {
  const { url } = await startNats();
  const host = new Host('silent');
  onCleanup(() => host.scope.end());
  const [writer, ...readers] = ['writer', 'plain', 'packed'].map(
    (name) => new Bus(host.serviceContext(name), { url, identity: { namespace: '', name } }),
  );
  await writer.whenConnected(host.scope.signal);
  await openStream(writer, streams.health);
  const tables = readers.map((bus) => {
    const store = new Store(bus, { packed: bus.context.name === 'packed', followsJournal: false });
    const table = store.table(healthEvents);
    store.start();
    return table;
  });
  const event = { namespace: 'default', service: 'web', workload: 'web-1' };
  const key = healthEvents.keyOf(event);
  async function store(state, expected) {
    const sequence = await writeRecord(
      writer,
      key,
      HealthEvent.encode(HealthEvent.create({ ...event, state })),
      expected,
    );
    await Promise.all(tables.map(({ watch }) => watch.reach(sequence)));
    return tables.map((table) => table.get(key));
  }

  const [plain, packed] = await store('healthy', 0);
  expect(plain.state).toBe('healthy');
  expect(packed).toBe(plain);
  expect(await store('removed', 1)).toEqual([undefined, undefined]);
  const removal = { epoch: tables[0].watch.epoch, sequence: 2 };
  expect(writer.context.decodeCache.get(key, removal, () => 'forgotten')).toBe('forgotten');
});
