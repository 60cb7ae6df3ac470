import type { Codec, Collection } from '@muster/contracts';
import { UNPACKED, type Content, type Rows } from './rows.ts';

interface Row {
  readonly key: string;
  readonly sequence: number;
  /** A character for each byte. A buffer would add 200 bytes to each record. */
  readonly latin1: string;
}

/** One collection in one process: for each key, the row that each table has, in that table's column. */
interface Pool {
  columns: number;
  readonly lines: Map<string, (Row | undefined)[]>;
}

const pools = new WeakMap<object, Map<string, Pool>>();
const scratch = Buffer.allocUnsafeSlow(16 * 1024);

/** They are good until the next call. */
const bytesOf = ({ latin1 }: Row): Buffer =>
  latin1.length > scratch.length ? Buffer.from(latin1, 'latin1') : scratch.subarray(0, scratch.write(latin1, 'latin1'));

/**
 * Packed rows for services that share a process, which hold one copy of a record between them. Nothing passes from one
 * to another here: each has only the very bytes that have reached it over its own connection.
 */
export class PooledRows<T> implements Rows<T> {
  size = 0;
  readonly #codec: Codec<T>;
  readonly #pool: Pool;
  readonly #column: number;
  /** The latest rows, each in the place that its sequence gives it. */
  readonly #unpacked: ({ readonly row: Row; readonly value: T } | undefined)[] = [];

  /** Rows with the same `owner` share a pool. */
  constructor(owner: object, { prefix, codec }: Pick<Collection<T>, 'prefix' | 'codec'>) {
    const byPrefix = pools.get(owner) ?? new Map<string, Pool>();
    this.#pool = byPrefix.get(prefix) ?? { columns: 0, lines: new Map() };
    pools.set(owner, byPrefix.set(prefix, this.#pool));
    this.#column = this.#pool.columns++;
    this.#codec = codec;
  }

  *keys(): IterableIterator<string> {
    for (const [key, line] of this.#pool.lines) if (line[this.#column]) yield key;
  }

  get(key: string): T | undefined {
    const row = this.#rowOf(key);
    if (!row) return undefined;
    const unpacked = this.#unpacked[row.sequence % UNPACKED];
    return unpacked?.row === row ? unpacked.value : this.#keep(row, this.#codec.decode(bytesOf(row)));
  }

  sequenceOf(key: string): number | undefined {
    return this.#rowOf(key)?.sequence;
  }

  set(key: string, { value, data }: Content<T>, sequence: number): string {
    const row = this.#put(key, sequence, Buffer.from(data.buffer, data.byteOffset, data.length).toString('latin1'));
    this.#keep(row, value);
    return row.key;
  }

  renumber(key: string, sequence: number): boolean {
    const row = this.#rowOf(key);
    if (row) this.#put(key, sequence, row.latin1);
    return row !== undefined;
  }

  delete(key: string): void {
    const line = this.#pool.lines.get(key);
    if (!line?.[this.#column]) return;
    line[this.#column] = undefined;
    this.size--;
    if (!line.some(Boolean)) this.#pool.lines.delete(key);
  }

  clear(): void {
    for (const key of this.keys()) this.delete(key);
  }

  #rowOf(key: string): Row | undefined {
    return this.#pool.lines.get(key)?.[this.#column];
  }

  #put(key: string, sequence: number, latin1: string): Row {
    const { lines, columns } = this.#pool;
    let line = lines.get(key) ?? [];
    // An array that is left to grow takes room for 16 more.
    if (line.length < columns) lines.set(key, (line = line.concat(Array<undefined>(columns - line.length))));
    if (!line[this.#column]) this.size++;
    const same = line.find((row) => row?.sequence === sequence && row.latin1 === latin1);
    return (line[this.#column] = same ?? { key: line.find(Boolean)?.key ?? key, sequence, latin1 });
  }

  #keep(row: Row, value: T): T {
    this.#unpacked[row.sequence % UNPACKED] = { row, value };
    return value;
  }
}
