import type { Bus } from '@muster/platform/nats';
import { writeBatch, writeRecord, type Write } from './records.ts';

/** Fewer writes than this are stored sooner one by one. */
const SMALLEST_BATCH = 8;
/** A record that is too large for NATS must fail alone. */
const LARGEST_BATCHED_BYTES = 64 * 1024;

interface Waiting extends Write {
  readonly settle: (sequence: Promise<number | undefined>) => void;
}

/**
 * A lone server syncs its disk for each write, or once for an atomic batch. So writes that come while it is busy wait,
 * and go together. Each is still a compare-and-set of its own, and is acknowledged once it is on the disk. A cluster
 * has no need of this: it groups writes in its Raft log.
 */
export class GroupCommit {
  #waiting: Waiting[] = [];
  #inFlight = 0;

  constructor(private readonly bus: Bus) {}

  /** As `writeRecord`. */
  write(write: Write): Promise<number | undefined> {
    if (this.bus.isClustered || (write.data?.length ?? 0) > LARGEST_BATCHED_BYTES) return this.#writeAlone(write);
    if (this.#inFlight < SMALLEST_BATCH && this.#waiting.length === 0) return this.#count(1, this.#writeAlone(write));
    return new Promise((settle) => this.#waiting.push({ ...write, settle }));
  }

  #writeAlone({ key, data, expected }: Write): Promise<number | undefined> {
    return writeRecord(this.bus, key, data, expected);
  }

  async #count<T>(writes: number, answer: Promise<T>): Promise<T> {
    this.#inFlight += writes;
    try {
      return await answer;
    } finally {
      this.#inFlight -= writes;
      if (this.#inFlight < SMALLEST_BATCH) this.#sendWaiting();
    }
  }

  #sendWaiting(): void {
    const writes = this.#waiting;
    this.#waiting = [];
    if (writes.length < SMALLEST_BATCH || this.bus.isClustered) {
      for (const write of writes) write.settle(this.write(write));
      return;
    }
    const batch = this.#count(writes.length, writeBatch(this.bus, writes));
    // One conflict refuses the whole batch, and then each write is tried by itself.
    for (const [index, write] of writes.entries())
      write.settle(batch.then((first) => (first === undefined ? this.#writeAlone(write) : first + index)));
  }
}
