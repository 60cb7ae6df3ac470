import { recordsOf, type Batch, type BatchHead, type JournalRecord } from './batch.ts';

const SMALLEST_BYTES = 64 * 1024;

type Held = BatchHead & { start: number; readonly length: number };

/**
 * The journal's latest batches, with none missing between them. Their bytes share one buffer that is used again and
 * again: a buffer for each would last just long enough to need a full garbage collection, every few seconds in a storm.
 */
export class Tail {
  #held: Held[] = [];
  #bytes = Buffer.alloc(0);
  #end = 0;

  /** Oldest first. */
  get batches(): readonly BatchHead[] {
    return this.#held;
  }

  /** Also forgets those that it says have been projected. */
  add({ data, ...head }: Batch): void {
    if (this.#held.at(-1)?.last !== head.first - 1) this.clear();
    while (this.#held[0] && this.#held[0].last <= head.projected) this.#held.shift();
    if (this.#end + data.length > this.#bytes.length) this.#makeRoom(data.length);
    this.#bytes.set(data, this.#end);
    this.#held.push({ ...head, start: this.#end, length: data.length });
    this.#end += data.length;
  }

  /** Copies of those with these sequences, oldest first. */
  records(from = 1, to = Infinity): JournalRecord[] {
    return this.#held
      .filter(({ first, last }) => last >= from && first <= to)
      .flatMap(({ time, start, length }) => recordsOf({ time, data: Buffer.copyBytesFrom(this.#bytes, start, length) }))
      .filter(({ sequence }) => sequence >= from && sequence <= to);
  }

  clear(): void {
    this.#held = [];
  }

  /** Moves what is held to the front, of a larger buffer if that would be over half full. */
  #makeRoom(more: number): void {
    const old = this.#bytes;
    const start = this.#held[0]?.start ?? this.#end;
    const needed = 2 * (this.#end - start + more);
    if (needed > old.length) this.#bytes = Buffer.allocUnsafeSlow(Math.max(SMALLEST_BYTES, needed + (needed >> 2)));
    this.#end = old.copy(this.#bytes, 0, start, this.#end);
    for (const batch of this.#held) batch.start -= start;
  }
}
