import { MusterError } from '@muster/contracts/core';
import { inSlices } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';

/** A sorted list of some of a table's records. */
export class Query<T, Item> {
  constructor(
    private readonly store: Store,
    private readonly table: Table<T>,
    /** Of all that are wanted, and perhaps of others. */
    readonly keys: Iterable<string>,
    /** Undefined for a record that is not wanted. */
    private readonly itemOf: (record: T) => Item | undefined,
    private readonly compare: (a: Item, b: Item) => number,
  ) {}

  /** As of this moment, for a caller that goes on with the changes. */
  now(): Item[] {
    const items: Item[] = [];
    for (const key of this.keys) this.#add(items, key);
    return items.sort(this.compare);
  }

  /** Lets events pass meanwhile, so each item is as of its own moment. */
  async inSlices(): Promise<Item[]> {
    const items: Item[] = [];
    const { store } = this;
    const reading = store.bus.context.scope.child();
    store.changes.on(reading, () => store.loaded || void reading.end());
    await inSlices(reading, [...this.keys], (key) => this.#add(items, key));
    if (reading.isOver()) throw new MusterError('unavailable', 'the gateway broke off reading the list; try again');
    void reading.end();
    return items.sort(this.compare);
  }

  #add(items: Item[], key: string): void {
    const record = this.table.get(key);
    const item = record && this.itemOf(record);
    if (item) items.push(item);
  }
}
