import { MINUTE } from '@muster/contracts/core';
import type { Responder } from '@muster/platform/nats';
import { WorkQueue } from '@muster/platform/runtime';
import type { JournalWriter } from './journal/writer.ts';
import { storeError } from './streams.ts';
import type { Table, Tombstone } from './table.ts';
import { TOMBSTONE_RETENTION_MS } from './watch.ts';

/** Purging a subject can hold up its stream for 70 ms. */
const PURGE_PAUSE_MS = 200;

/** Of the records that are due to be purged, oldest first, gives the keys of those that must stay for now. */
type Keeper = (term: Responder, due: ReadonlyMap<string, Tombstone>) => Promise<ReadonlySet<string>>;

/** `journal` is for a table whose stream has one. */
type CompactOptions = Readonly<{ keeper?: Keeper; journal?: JournalWriter }>;

const queueName = ({ prefix }: { readonly prefix: string }): string => `compact-${prefix.split('.').at(-2) ?? ''}`;

/** A writer's housekeeping: stores a damaged record again, and purges the history of those that ended long ago. */
export function compact<T>(term: Responder, table: Table<T>, { keeper, journal }: CompactOptions = {}): void {
  const PURGE = '';
  const purger = new Purger(term, table, keeper);
  const keep = (value: T | undefined): T | undefined => value;
  const queue = new WorkQueue(term, queueName(table), async (key) => {
    if (key === PURGE) return purger.step();
    await (journal ? journal.update(table, key, keep) : table.update(key, keep));
    return undefined;
  });
  table.damage.on(term.scope, (key) => queue.add(key));
  queue.add(PURGE);
}

/** The purging alone, on behalf of writers that may not: whoever may purge one key of a stream may purge all. */
export function purgeEnded<T>(term: Responder, table: Table<T>): void {
  const purger = new Purger(term, table, undefined);
  new WorkQueue(term, queueName(table), () => purger.step()).add('');
}

class Purger<T> {
  /** The table forgets a tombstone in time, whether or not it has been purged. */
  readonly #due = new Map<string, Tombstone>();
  #free: [string, Tombstone][] = [];

  constructor(
    private readonly term: Responder,
    private readonly table: Table<T>,
    private readonly keeper: Keeper | undefined,
  ) {}

  /** Purges one key, and says when to go on. */
  async step(): Promise<number> {
    const { tombstones, collection } = this.table;
    if (this.#free.length === 0) await this.#review();
    const [key, tombstone] = this.#free.pop() ?? [];
    if (key === undefined || !tombstone) return MINUTE;
    // Only up to the tombstone, in case the key has come back into use.
    await this.term.bus.manager.streams
      .purge(collection.stream.name, { filter: key, seq: tombstone.sequence + 1 })
      .catch((error: unknown) => {
        throw storeError(error);
      });
    this.#due.delete(key);
    if (tombstones.get(key) === tombstone) tombstones.delete(key);
    return this.#free.length > 0 ? PURGE_PAUSE_MS : MINUTE;
  }

  async #review(): Promise<void> {
    for (const [key, tombstone] of this.table.tombstones) {
      if (this.term.clock.now() - tombstone.time < TOMBSTONE_RETENTION_MS) break;
      this.#due.set(key, tombstone);
    }
    if (this.#due.size === 0) return;
    const kept = await this.keeper?.(this.term, this.#due);
    this.#free = [...this.#due].filter(([key]) => !kept?.has(key)).reverse();
  }
}
