import { kinds, Workload } from '@muster/contracts';
import { Bus, handle } from '@muster/platform/nats';
import { startNats, testContext } from '@muster/testing';
import { beforeAll, expect, it, vi } from 'vitest';
import { readOne, writeRecord } from './records.ts';
import { applyResource, deleteResource, serveResources } from './resources.ts';
import { Store } from './store.ts';

const kind = kinds.Workload;
let bus, table;

beforeAll(async () => {
  bus = Bus.forService(testContext(), { natsUrl: (await startNats()).url });
  const store = new Store(bus);
  table = store.table(kind);
  const { context } = bus;
  store.start();
  await store.changes.until(() => store.synced, context.scope.signal);
  serveResources(
    { ...context, bus, handle: (call, handler) => handle(bus, context.scope, call, handler) },
    kind,
    table,
  );
});

const workload = (name, address) =>
  Workload.create({ metadata: { namespace: 'default', name }, spec: { address }, status: { managedBy: 'manifest' } });
const keyOf = (name) => kind.key('default', name);

/** Stores a record, and has the table miss it, as when the server of its watch hangs. */
async function storeUnseen(value) {
  const key = kind.keyOf(value);
  const take = vi.spyOn(table, 'take').mockImplementation(() => undefined);
  await table.watch.reach(await writeRecord(bus, key, Workload.encode(value), table.sequenceOf(key)));
  take.mockRestore();
}

it('calls an apply unchanged only if the store agrees', async () => {
  await applyResource(bus, kind, workload('a', 'first'));
  expect(await applyResource(bus, kind, workload('a', 'first'))).toMatchObject({ outcome: 'unchanged' });
  await storeUnseen(workload('a', 'second'));
  expect(await applyResource(bus, kind, workload('a', 'first'))).toMatchObject({ outcome: 'configured' });
  expect((await readOne(bus, kind, keyOf('a'))).spec.address).toBe('first');
});

it('calls a resource absent only if the store agrees', async () => {
  const remove = () => deleteResource(bus, kind, { namespace: 'default', name: 'b' });
  await expect(remove()).rejects.toThrow('there is no Workload default/b');
  await storeUnseen(workload('b', 'first'));
  expect(await remove()).toMatchObject({ outcome: 'deleted' });
  expect(await readOne(bus, kind, keyOf('b'))).toBeUndefined();
});

it('waits for a watch that is behind, when many are applied at once', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `c-${index}`);
  const applyAll = () => Promise.all(names.map((name) => applyResource(bus, kind, workload(name, 'first'))));
  await table.watch.reach(Math.max(...(await applyAll()).map(({ position }) => position)));
  const { watch } = table;
  const held = [];
  const take = vi.spyOn(watch, 'take').mockImplementation((records) => void held.push(...records));
  await writeRecord(bus, keyOf('c-39'), Workload.encode(workload('c-39', 'second')), table.sequenceOf(keyOf('c-39')));
  const reach = vi.spyOn(watch, 'reach');
  const results = applyAll();
  await expect.poll(() => held.length * reach.mock.calls.length).toBeGreaterThan(0);
  take.mockRestore();
  watch.take(held);
  expect((await results).map(({ outcome }) => outcome)).toEqual([...Array(39).fill('unchanged'), 'configured']);
});
