import { backoff, isSame, MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { LARGEST_ATOMIC_BATCH, type StoredRecord, type Write } from './records.ts';
import type { Watch } from './watch.ts';

const ATTEMPTS = 8;

/** What a transaction needs of a table. */
interface Writable<T> {
  readonly collection: Readonly<{ codec: { encode(value: T): Uint8Array } }>;
  get(key: string): T | undefined;
  sequenceOf(key: string): number;
  isDamaged(key: string): boolean;
  take(record: StoredRecord): void;
  refresh(key: string): Promise<void>;
}

/** Has what `decide` makes of the current record stored: `undefined` deletes it, and an equal one writes nothing. */
export type Update = <T, Next extends T | undefined>(
  table: Writable<T>,
  key: string,
  decide: (current: T | undefined) => Next,
) => Next;

type Planned = Write & Readonly<{ table: Pick<Writable<never>, 'take' | 'refresh'>; value: unknown }>;

/**
 * Stores the updates that `plan` makes, at most one for each key, in one write: all of them or none. If another writer
 * came between, it reads those records from the store and asks `plan` again. Past a thousand records, which is all that
 * NATS takes at once, it takes further writes, in order.
 */
export async function transact<Result>(bus: Bus, watch: Watch, plan: (update: Update) => Result): Promise<Result> {
  if (watch.stream.journal) throw new Error(`${watch.stream.name} can be written only through its journal`);
  let subject = watch.stream.name;
  for (let attempt = 1; attempt <= ATTEMPTS && watch.loaded; attempt++) {
    const { epoch } = watch;
    const writes: Planned[] = [];
    const result = plan((table, key, decide) => {
      const current = table.get(key);
      const value = decide(current);
      if (isSame<unknown>(value, current) && !table.isDamaged(key)) return value;
      const data = value === undefined ? undefined : table.collection.codec.encode(value);
      writes.push({ table, key, value, data, expected: table.sequenceOf(key) });
      return value;
    });
    let refused: Planned[] = [];
    while (writes.length > 0 && refused.length === 0 && epoch === watch.epoch) {
      const some = writes.splice(0, LARGEST_ATOMIC_BATCH);
      if (!(await store(bus, watch, some))) refused = some;
    }
    if (epoch !== watch.epoch) break;
    if (!refused[0]) return result;
    subject = refused[0].key;
    if (attempt > 1) await bus.scope.sleep(backoff(attempt, 2, 200));
    await Promise.all(refused.map(({ table, key }) => table.refresh(key)));
  }
  throw new MusterError('unavailable', `the store is changing under a write to ${subject}; try again`);
}

/** False on a conflict. */
async function store(bus: Bus, watch: Watch, writes: readonly Planned[]): Promise<boolean> {
  const { epoch, unconfirmed } = watch;
  for (const write of writes) unconfirmed.set(write.key, write);
  const first = await watch.commits.write(writes).finally(() => {
    for (const { key } of writes) unconfirmed.delete(key);
  });
  if (first === undefined || epoch !== watch.epoch) return false;
  watch.noteWrite(first + writes.length - 1);
  const time = bus.context.clock.now();
  for (const [index, { table, key, data, value }] of writes.entries())
    table.take({ key, sequence: first + index, time, data, value });
  return true;
}
