import type { Codec } from '@muster/contracts';
import { Arena, type Slot } from './arena.ts';

/** A record, and the bytes that it is stored as. */
export type Content<T> = Readonly<{ value: T; data: Uint8Array }>;

/** The most records that packed rows keep decoded. More would outlive the young generation, and cost more than they save. */
export const UNPACKED = 32;
const NO_BYTES = Buffer.alloc(0);

/** How a table holds its records. */
export interface Rows<T> {
  readonly size: number;
  keys(): IterableIterator<string>;
  get(key: string): T | undefined;
  sequenceOf(key: string): number | undefined;
  /** Returns the key, as the string that indexes should hold. */
  set(key: string, content: Content<T>, sequence: number): string;
  /** Keeps the record under a later sequence. False if there is none. */
  renumber(key: string, sequence: number): boolean;
  delete(key: string): void;
  clear(): void;
}

abstract class MappedRows {
  protected abstract readonly rows: Map<string, { sequence: number }>;

  get size(): number {
    return this.rows.size;
  }

  keys(): IterableIterator<string> {
    return this.rows.keys();
  }

  sequenceOf(key: string): number | undefined {
    return this.rows.get(key)?.sequence;
  }

  renumber(key: string, sequence: number): boolean {
    const row = this.rows.get(key);
    if (row) row.sequence = sequence;
    return row !== undefined;
  }

  delete(key: string): void {
    this.rows.delete(key);
  }

  clear(): void {
    this.rows.clear();
  }
}

/** For a process that often reads all of its records. */
export class PlainRows<T> extends MappedRows implements Rows<T> {
  protected readonly rows = new Map<string, { readonly value: T; sequence: number }>();

  get(key: string): T | undefined {
    return this.rows.get(key)?.value;
  }

  set(key: string, { value }: Content<T>, sequence: number): string {
    this.rows.set(key, { value, sequence });
    return key;
  }
}

/** `place` is where it last was among the unpacked rows. */
type PackedRow = Slot & { sequence: number; place: number };

/**
 * Holds each record as its bytes, and decodes it when it is asked for. That takes a quarter of the memory. It is not for
 * messages with a field of bytes, which would be a view of memory that is used again.
 */
export class PackedRows<T> extends MappedRows implements Rows<T> {
  protected readonly rows = new Map<string, PackedRow>();
  #arena = new Arena();
  /** The latest rows, as a ring. Were a row to point to its value, each young collection would have to visit it. */
  readonly #unpacked: ({ readonly row: PackedRow; readonly value: T } | undefined)[] = [];
  #next = 0;

  constructor(private readonly codec: Codec<T>) {
    super();
  }

  get(key: string): T | undefined {
    const row = this.rows.get(key);
    if (!row) return undefined;
    const unpacked = this.#unpacked[row.place];
    if (unpacked?.row === row) return unpacked.value;
    return this.#keep(row, this.codec.decode(row.chunk.subarray(row.start, row.start + row.length)));
  }

  set(key: string, { value, data }: Content<T>, sequence: number): string {
    let row = this.rows.get(key);
    if (!row) this.rows.set(key, (row = { chunk: NO_BYTES, start: 0, capacity: 0, length: 0, sequence, place: 0 }));
    row.sequence = sequence;
    this.#arena.write(row, data);
    this.#keep(row, value);
    return key;
  }

  override delete(key: string): void {
    const row = this.rows.get(key);
    if (row) this.#arena.release(row);
    super.delete(key);
  }

  override clear(): void {
    this.#arena = new Arena();
    this.#unpacked.length = this.#next = 0;
    super.clear();
  }

  #keep(row: PackedRow, value: T): T {
    if (this.#unpacked[row.place]?.row !== row) {
      row.place = this.#next;
      this.#next = (this.#next + 1) % UNPACKED;
    }
    this.#unpacked[row.place] = { row, value };
    return value;
  }
}
