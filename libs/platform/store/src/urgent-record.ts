import { Emitter } from '@muster/platform/runtime';
import type { Bus } from '@muster/platform/nats';
import { StoreFullError, streamInfo } from './streams.ts';
import type { Table } from './table.ts';

/**
 * A small record that can be written even while the store is full. It then waits in the stream's metadata, which is on
 * disk too but counts against no limit, until `settle` or a later write finds room for it.
 */
export class UrgentRecord<T> {
  /** Fires at least as often as this process changes the value. */
  readonly changes = new Emitter();

  constructor(
    private readonly bus: Bus,
    readonly table: Table<T>,
    private readonly key: string,
  ) {
    table.changes.on(bus.context.scope, () => this.changes.emit());
  }

  /** What another process has put in the metadata shows within seconds, or after `refresh`. */
  get(): T | undefined {
    const waiting = this.table.watch.metadata[this.#name];
    return waiting === undefined
      ? this.table.get(this.key)
      : this.table.collection.codec.decode(Buffer.from(waiting, 'base64'));
  }

  async refresh(): Promise<void> {
    const { watch } = this.table;
    watch.metadata = (await streamInfo(this.bus, watch.stream)).config.metadata ?? {};
  }

  async update(decide: (current: T | undefined) => T): Promise<T> {
    try {
      return await this.#store(decide);
    } catch (error) {
      if (!(error instanceof StoreFullError)) throw error;
      const next = decide(this.get());
      await this.#note(Buffer.from(this.table.collection.codec.encode(next)).toString('base64'));
      return next;
    }
  }

  /** Stores what waits in the metadata, if anything does. Rejects while there is no room. */
  async settle(): Promise<void> {
    if (this.#name in this.table.watch.metadata) await this.#store((current) => current);
  }

  async #store<Next extends T | undefined>(decide: (current: T | undefined) => Next): Promise<Next> {
    const next = await this.table.update(this.key, () => decide(this.get()));
    if (this.#name in this.table.watch.metadata) await this.#note(undefined);
    return next;
  }

  async #note(text: string | undefined): Promise<void> {
    const { watch } = this.table;
    await this.refresh();
    const others = Object.entries(watch.metadata).filter(([name]) => name !== this.#name);
    const metadata = Object.fromEntries(text === undefined ? others : [...others, [this.#name, text]]);
    await this.bus.promptly(this.bus.manager.streams.update(watch.stream.name, { metadata }));
    watch.metadata = metadata;
    this.changes.emit();
  }

  /** With the epoch, so that it does not outlive a restore. */
  get #name(): string {
    return `muster.waiting.${this.table.watch.epoch}.${this.key}`;
  }
}
