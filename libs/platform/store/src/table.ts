import type { Collection } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, SecondaryIndex } from '@muster/platform/runtime';
import pLimit from 'p-limit';
import { CatchUp } from './catch-up.ts';
import { decodeRecord, readRecord, type StoredRecord } from './records.ts';
import type { Content, Rows } from './rows.ts';
import { transact } from './transaction.ts';
import type { Sink, Watch } from './watch.ts';

/** Enough to keep the server busy. With no limit, a burst would queue there until its writes time out. */
const WRITES_IN_FLIGHT = 256;
/** Up to this many are confirmed sooner by reading each record than by waiting for the watch. */
const MOST_CONFIRMED_SINGLY = 8;

export interface Change<T> {
  readonly key: string;
  readonly sequence: number;
  /** When it was stored. */
  readonly time: number;
  readonly previous: T | undefined;
  /** Undefined once the record has ended. */
  readonly current: T | undefined;
  /** The record that announced the end, in a collection that has those. */
  readonly final: T | undefined;
  /** It is known to be this process's write. */
  readonly isOwn: boolean;
}

/** What is derived from a table's records. It is up to date by the time the table's `changes` fires. */
export interface Follower<T> {
  move(key: string, previous: T | undefined, current: T | undefined): void;
  /** After `move`, with the record that announced the end, in a collection that has those. */
  takeRemoval?(final: T): void;
  clear(): void;
}

/** The end of a record. It is remembered because the next write to the key must name its sequence. */
export interface Tombstone {
  readonly sequence: number;
  readonly time: number;
}

/** The current records of one collection, kept in memory by a watch and written by compare-and-set. */
export class Table<T> implements Sink {
  readonly changes = new Emitter<Change<T>>();
  /** Fires with a key whose latest stored record does not decode. The table keeps the one before. */
  readonly damage = new Emitter<string>();
  /** Fires just before it forgets everything, as the store is to be read anew. */
  readonly clearing = new Emitter();
  /** Oldest first. */
  readonly tombstones = new Map<string, Tombstone>();
  readonly prefix: string;
  readonly #rows: Rows<T>;
  readonly #damaged = new Set<string>();
  readonly #limit = pLimit(WRITES_IN_FLIGHT);
  readonly #followers: Follower<T>[] = [];
  readonly #catchUp: CatchUp;
  #confirming = 0;

  constructor(
    private readonly bus: Bus,
    readonly collection: Collection<T>,
    readonly watch: Watch,
    rows: Rows<T>,
  ) {
    this.#rows = rows;
    this.prefix = collection.prefix;
    this.#catchUp = new CatchUp(bus, watch, this.prefix);
  }

  get size(): number {
    return this.#rows.size;
  }

  get(key: string): T | undefined {
    return this.#rows.get(key);
  }

  has(key: string): boolean {
    return this.#rows.sequenceOf(key) !== undefined;
  }

  /** Whether its latest stored record does not decode. */
  isDamaged(key: string): boolean {
    return this.#damaged.has(key);
  }

  /** 0 for a key that was never written. */
  sequenceOf(key: string): number {
    return this.#rows.sequenceOf(key) ?? this.tombstones.get(key)?.sequence ?? 0;
  }

  /** The record's resourceVersion. */
  versionOf(key: string): string {
    return `${this.watch.epoch}-${this.sequenceOf(key)}`;
  }

  keys(): IterableIterator<string> {
    return this.#rows.keys();
  }

  *values(): IterableIterator<T> {
    for (const key of this.keys()) yield this.get(key) as T;
  }

  /** Files each record under the terms that `termsOf` gives. */
  index(termsOf: (value: T) => readonly string[]): SecondaryIndex<T> {
    return this.attach(new SecondaryIndex(termsOf, (key) => this.get(key)));
  }

  attach<Attached extends Follower<T>>(follower: Attached): Attached {
    for (const key of this.keys()) follower.move(key, undefined, this.get(key));
    this.#followers.push(follower);
    return follower;
  }

  /**
   * Stores what `decide` makes of the current record: `undefined` deletes it, and an equal one writes nothing.
   * If another writer came between, it reads the record from the store and asks `decide` again.
   */
  update<Next extends T | undefined>(key: string, decide: (current: T | undefined) => Next): Promise<Next> {
    return this.#limit(() => transact(this.bus, this.watch, (update) => update<T, Next>(this, key, decide)));
  }

  /** Reads one record from the store itself, as is due before acting on its absence. */
  async refresh(key: string): Promise<void> {
    const known = this.sequenceOf(key);
    const record = await readRecord(this.bus, this.collection.stream, { last_by_subj: key });
    if (record && record.sequence < known) {
      const cure = 'if this lasts, the NATS servers hold different data; restore a backup into an empty store';
      throw new MusterError('unavailable', `the store has an older ${key} than it gave out; ${cure}`);
    }
    if (record) return this.take(record);
    if (known === 0 || known !== this.sequenceOf(key)) return;
    // The subject was purged.
    if (this.has(key))
      this.#set({ key, sequence: known, time: this.bus.context.clock.now(), data: undefined }, undefined);
    this.tombstones.delete(key);
  }

  /** Makes sure that it has the last write to the key. For many keys at once, that costs far less than `refresh`. */
  async confirm(key: string): Promise<void> {
    try {
      if (++this.#confirming <= MOST_CONFIRMED_SINGLY || !(await this.#catchUp.wait())) await this.refresh(key);
    } finally {
      this.#confirming--;
    }
  }

  take(record: StoredRecord): void {
    const { key, sequence, data } = record;
    if (sequence <= this.sequenceOf(key)) return;
    if (!data) return this.#set(record, undefined);
    const own = (record.value as T | undefined) ?? this.#unconfirmedValue(key, data);
    const value = own ?? decodeRecord(this.bus, this.collection, key, data);
    if (value !== undefined) return this.#set(record, { value, data }, own !== undefined);
    if (!this.#rows.renumber(key, sequence)) return this.#set(record, undefined);
    for (const follower of this.#followers) follower.move(key, this.get(key), this.get(key));
    this.#damaged.add(key);
    this.damage.emit(key);
  }

  clear(): void {
    this.clearing.emit();
    for (const part of [this.#rows, this.tombstones, this.#damaged, ...this.#followers]) part.clear();
  }

  #unconfirmedValue(key: string, data: Uint8Array): T | undefined {
    const own = this.watch.unconfirmed.get(key);
    return own?.data && Buffer.compare(own.data, data) === 0 ? (own.value as T) : undefined;
  }

  #set(record: StoredRecord, content: Content<T> | undefined, isOwn = false): void {
    const { sequence, time } = record;
    let { key } = record;
    const previous = (record.previous as T | undefined) ?? this.get(key);
    const final = content && this.collection.isFinal?.(content.value) ? content.value : undefined;
    const current = final === undefined ? content?.value : undefined;
    this.#damaged.delete(key);
    this.tombstones.delete(key);
    if (content && current !== undefined) {
      key = this.#rows.set(key, content, sequence);
    } else {
      this.#rows.delete(key);
      this.tombstones.set(key, { sequence, time });
    }
    for (const follower of this.#followers) follower.move(key, previous, current);
    if (final !== undefined) for (const follower of this.#followers) follower.takeRemoval?.(final);
    if (content || previous !== undefined) this.changes.emit({ key, sequence, time, previous, current, final, isOwn });
  }
}
