/** Slots come in sizes this far apart, so that a record which grows a little can mostly stay where it is. */
const STEP_BYTES = 32;
/** Each is twice the last, so that a small table takes little and a large one has few to keep in the processor's cache. */
const CHUNK_BYTES = { least: 64 * 1024, most: 16 * 2 ** 20 };
/** A larger record gets a buffer of its own. */
const LARGEST_SLOT_BYTES = 8 * 1024;

/** Where a record's bytes lie. */
export interface Slot {
  chunk: Buffer;
  start: number;
  capacity: number;
  length: number;
}

/** Room for records outside the JavaScript heap, where the garbage collector neither visits nor copies them. */
export class Arena {
  #chunk = Buffer.alloc(0);
  #used = 0;
  /** By capacity. */
  readonly #free = new Map<number, Pick<Slot, 'chunk' | 'start'>[]>();

  /** Overwrites what the slot holds, and moves it if it is too small or far too large. */
  write(slot: Slot, data: Uint8Array): void {
    if (data.length > slot.capacity || data.length < slot.capacity / 2 - STEP_BYTES) {
      this.release(slot);
      slot.capacity = Math.ceil(data.length / STEP_BYTES) * STEP_BYTES;
      const { chunk, start } = this.#free.get(slot.capacity)?.pop() ?? this.#cut(slot.capacity);
      [slot.chunk, slot.start] = [chunk, start];
    }
    slot.chunk.set(data, slot.start);
    slot.length = data.length;
  }

  release({ chunk, start, capacity }: Slot): void {
    if (capacity === 0 || capacity > LARGEST_SLOT_BYTES) return;
    const free = this.#free.get(capacity) ?? [];
    free.push({ chunk, start });
    this.#free.set(capacity, free);
  }

  #cut(capacity: number): Pick<Slot, 'chunk' | 'start'> {
    if (capacity > LARGEST_SLOT_BYTES) return { chunk: Buffer.allocUnsafeSlow(capacity), start: 0 };
    if (this.#used + capacity > this.#chunk.length) {
      const bytes = Math.min(Math.max(2 * this.#chunk.length, CHUNK_BYTES.least), CHUNK_BYTES.most);
      [this.#chunk, this.#used] = [Buffer.allocUnsafeSlow(bytes), 0];
    }
    this.#used += capacity;
    return { chunk: this.#chunk, start: this.#used - capacity };
  }
}
