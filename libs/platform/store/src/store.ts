import type { Collection, StreamDefinition } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter } from '@muster/platform/runtime';
import { PackedRows, PlainRows } from './rows.ts';
import { Table, type Tombstone } from './table.ts';
import { TOMBSTONE_RETENTION_MS, Watch } from './watch.ts';

interface StoreOptions {
  /** For a process that reads a few records at a time out of many; see `PackedRows`. */
  readonly packed?: boolean;
  /** False for one that keeps a place in a stream's history, and so must see no record before the history has it. */
  readonly followsJournal?: boolean;
}

/** A process's view of the store: ask for its tables, then `start` it. */
export class Store {
  /** Fires when any of its watches gains or loses sync, or is reset. */
  readonly changes = new Emitter();
  readonly #watches = new Map<StreamDefinition, Watch>();
  readonly #tables = new Map<object, unknown>();
  readonly #tombstones: Map<string, Tombstone>[] = [];

  constructor(
    readonly bus: Bus,
    private readonly options: StoreOptions = {},
  ) {}

  get synced(): boolean {
    return [...this.#watches.values()].every((watch) => watch.synced);
  }

  /** Its tables are whole, though they may be out of date. */
  get loaded(): boolean {
    return [...this.#watches.values()].every((watch) => watch.loaded);
  }

  /** All who ask for a collection share one table. With `keeps`, the watch gives it only those keys. */
  table<T>(collection: Collection<T>, keeps?: (key: string) => boolean): Table<T> {
    if (this.#tables.has(collection)) return this.#tables.get(collection) as Table<T>;
    const rows = this.options.packed ? new PackedRows(collection.codec) : new PlainRows<T>();
    const table = new Table(this.bus, collection, this.watch(collection.stream), rows);
    table.watch.add({
      prefix: table.prefix,
      take: (record) => (!keeps || keeps(record.key) ? table.take(record) : undefined),
      clear: () => table.clear(),
    });
    this.#tables.set(collection, table);
    this.#tombstones.push(table.tombstones);
    return table;
  }

  watch(stream: StreamDefinition): Watch {
    const watch = this.#watches.get(stream) ?? new Watch(this.bus, stream, this.options.followsJournal);
    this.#watches.set(stream, watch);
    return watch;
  }

  start(): void {
    const { scope, metrics, readyWhen, exit } = this.bus.context;
    readyWhen('synced', () => (this.synced ? undefined : 'not synced with the store'));
    metrics.gauge(scope, 'store_synced', '1 while in step with the store', () => Number(this.synced));
    scope.every(MINUTE, () => this.#forgetTombstones());
    for (const watch of this.#watches.values()) {
      watch.changes.on(scope, () => this.changes.emit());
      watch.run().catch(exit);
    }
  }

  /** Their writer has long since purged them, which no watch is told. */
  #forgetTombstones(): void {
    const before = this.bus.context.clock.now() - 2 * TOMBSTONE_RETENTION_MS;
    for (const tombstones of this.#tombstones) {
      for (const [key, { time }] of tombstones) {
        if (time > before) break;
        tombstones.delete(key);
      }
    }
  }
}
