import type { Codec } from '@muster/contracts';

/** A record, and the bytes that it is stored as. */
export type Content<T> = Readonly<{ value: T; data: Uint8Array }>;

/** The most records that packed rows keep decoded. */
const UNPACKED = 256;

/** How a table holds its records. */
export abstract class Rows<T> {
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

  /** Keeps the record under a later sequence. False if there is none. */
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

  abstract get(key: string): T | undefined;
  abstract set(key: string, content: Content<T>, sequence: number): void;
}

/** For a process that often reads all of its records. */
export class PlainRows<T> extends Rows<T> {
  protected readonly rows = new Map<string, { readonly value: T; sequence: number }>();

  get(key: string): T | undefined {
    return this.rows.get(key)?.value;
  }

  set(key: string, { value }: Content<T>, sequence: number): void {
    this.rows.set(key, { value, sequence });
  }
}

/**
 * Holds each record as its bytes, and decodes it when it is asked for. That takes a quarter of the memory, and gives
 * the garbage collector one object to visit in place of forty. The bytes are in a string, which costs less than a Buffer.
 */
export class PackedRows<T> extends Rows<T> {
  protected readonly rows = new Map<string, { readonly packed: string; sequence: number }>();
  #unpacked = new Map<string, T>();

  constructor(private readonly codec: Codec<T>) {
    super();
  }

  get(key: string): T | undefined {
    const packed = this.rows.get(key)?.packed;
    if (packed === undefined) return undefined;
    return this.#unpacked.get(key) ?? this.#keep(key, this.codec.decode(Buffer.from(packed, 'latin1')));
  }

  set(key: string, { value, data }: Content<T>, sequence: number): void {
    this.rows.set(key, { packed: Buffer.from(data.buffer, data.byteOffset, data.length).toString('latin1'), sequence });
    this.#keep(key, value);
  }

  #keep(key: string, value: T): T {
    if (this.#unpacked.size >= UNPACKED) this.#unpacked = new Map();
    this.#unpacked.set(key, value);
    return value;
  }
}
