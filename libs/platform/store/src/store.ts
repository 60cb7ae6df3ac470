import type { Collection, StreamDefinition } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter } from '@muster/platform/runtime';
import { PooledRows } from './pooled-rows.ts';
import { PackedRows, PlainRows, type Rows } from './rows.ts';
import { Table, type Tombstone } from './table.ts';
import { TOMBSTONE_RETENTION_MS, Watch, type WatchOptions } from './watch.ts';

interface StoreOptions extends WatchOptions {
  /** For a process that reads a few records at a time out of many; see `PackedRows`. */
  readonly packed?: boolean;
}

/** A process's view of the store: ask for its tables, then `start` it. */
export class Store {
  /** Fires when any of its watches gains or loses sync, or is reset. */
  readonly changes = new Emitter();
  readonly #watches = new Map<StreamDefinition, Watch>();
  /** Those on demand that have yet to begin, and those that the store does not wait for. */
  readonly #unbegun = new Set<Watch>();
  readonly #unawaited = new Set<Watch>();
  readonly #tables = new Map<object, unknown>();
  readonly #tombstones: Map<string, Tombstone>[] = [];

  constructor(
    readonly bus: Bus,
    private readonly options: StoreOptions = {},
  ) {}

  get synced(): boolean {
    return [...this.#watches.values()].every((watch) => watch.synced || this.#unawaited.has(watch));
  }

  /** Its tables are whole, though they may be out of date. */
  get loaded(): boolean {
    return [...this.#watches.values()].every((watch) => watch.loaded || this.#unawaited.has(watch));
  }

  /** All who ask for a collection share one table. With `keeps`, the watch gives it only those keys. */
  table<T>(collection: Collection<T>, keeps?: (key: string) => boolean): Table<T> {
    if (this.#tables.has(collection)) return this.#tables.get(collection) as Table<T>;
    const table = new Table(this.bus, collection, this.watch(collection.stream), this.#rowsFor(collection));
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
    const watch = this.#watches.get(stream) ?? new Watch(this.bus, stream, this.options);
    this.#watches.set(stream, watch);
    return watch;
  }

  /**
   * Has a watch begin only when the returned function is called, after `start`. If the store is in step by then it stays
   * so meanwhile, and the caller must wait for the watch to have loaded.
   */
  onDemand(watch: Watch): () => void {
    for (const watches of [this.#unbegun, this.#unawaited]) watches.add(watch);
    return () => {
      if (!this.#unbegun.delete(watch)) return;
      if (!this.synced) this.#unawaited.delete(watch);
      this.#run(watch);
    };
  }

  start(): void {
    const { scope, metrics, readyWhen } = this.bus.context;
    readyWhen('synced', () => (this.synced ? undefined : 'not synced with the store'));
    metrics.gauge(scope, 'store_synced', '1 while in step with the store', () => Number(this.synced));
    scope.every(MINUTE, () => this.#forgetTombstones());
    for (const watch of this.#watches.values()) if (!this.#unbegun.has(watch)) this.#run(watch);
  }

  #rowsFor<T>(collection: Collection<T>): Rows<T> {
    const { sharedHost } = this.bus.context;
    if (!this.options.packed) return new PlainRows();
    return sharedHost ? new PooledRows(sharedHost, collection) : new PackedRows(collection.codec);
  }

  #run(watch: Watch): void {
    const { scope, exit } = this.bus.context;
    watch.changes.on(scope, () => {
      if (watch.synced) this.#unawaited.delete(watch);
      this.changes.emit();
    });
    watch.run().catch(exit);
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
