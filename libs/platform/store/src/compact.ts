import { MINUTE } from '@muster/contracts/core';
import type { Responder } from '@muster/platform/nats';
import { WorkQueue } from '@muster/platform/runtime';
import { storeError } from './streams.ts';
import type { Table } from './table.ts';
import { TOMBSTONE_RETENTION_MS } from './watch.ts';

/** Purging a subject can hold up its stream for 70 ms. */
const PURGE_PAUSE_MS = 200;

const queueName = ({ prefix }: { readonly prefix: string }): string => `compact-${prefix.split('.').at(-2) ?? ''}`;

/** A writer's housekeeping: stores a damaged record again, and purges the history of those that ended long ago. */
export function compact<T>(term: Responder, table: Table<T>): void {
  const PURGE = '';
  const queue = new WorkQueue(term, queueName(table), async (key) => {
    if (key === PURGE) return purgeOldest(term, table);
    await table.update(key, (value) => value);
    return undefined;
  });
  table.damage.on(term.scope, (key) => queue.add(key));
  queue.add(PURGE);
}

/** The purging alone, on behalf of writers that may not: whoever may purge one key of a stream may purge all. */
export function purgeEnded<T>(term: Responder, table: Table<T>): void {
  new WorkQueue(term, queueName(table), () => purgeOldest(term, table)).add('');
}

async function purgeOldest<T>({ bus, clock }: Responder, { tombstones, collection }: Table<T>): Promise<number> {
  const [oldest] = tombstones;
  if (!oldest || clock.now() - oldest[1].time < TOMBSTONE_RETENTION_MS) return MINUTE;
  const [key, tombstone] = oldest;
  // Only up to the tombstone, in case the key has just come back into use.
  await bus.manager.streams
    .purge(collection.stream.name, { filter: key, seq: tombstone.sequence + 1 })
    .catch((error: unknown) => {
      throw storeError(error);
    });
  if (tombstones.get(key) === tombstone) tombstones.delete(key);
  return PURGE_PAUSE_MS;
}
