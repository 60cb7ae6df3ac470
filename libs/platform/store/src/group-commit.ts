import type { Bus } from '@muster/platform/nats';
import { LARGEST_ATOMIC_BATCH, RefusedWriteError, writeRecords, type Write } from './records.ts';

/** Fewer writes than this are stored sooner one by one. */
const SMALLEST_BATCH = 8;
/** A record that is too large for NATS must fail alone. */
const LARGEST_BATCHED_BYTES = 64 * 1024;

/** Writes that are stored together or not at all. */
interface Unit {
  readonly writes: readonly Write[];
  readonly settle: (first: Promise<number | undefined>) => void;
}

const isLarge = ({ writes }: Pick<Unit, 'writes'>): boolean =>
  writes.some(({ data }) => (data?.length ?? 0) > LARGEST_BATCHED_BYTES);

/**
 * A lone server syncs its disk for each write, or a few times for an atomic batch. So writes that come while it is busy
 * wait, and go together. Each is still a compare-and-set of its own, and is acknowledged once it is on the disk. A
 * cluster groups lone writes by itself, in its Raft log.
 */
export class GroupCommit {
  readonly #waiting: Unit[] = [];
  /** A batch counts as the smallest, whatever its size, so that only one is under way. */
  #inFlight = 0;

  constructor(private readonly bus: Bus) {}

  /** As `writeRecords`. */
  write(writes: readonly Write[]): Promise<number | undefined> {
    if (writes.length === 1 && (this.bus.isClustered || isLarge({ writes }))) return writeRecords(this.bus, writes);
    return new Promise((settle) => {
      this.#waiting.push({ writes, settle });
      this.#sendWaiting();
    });
  }

  #sendWaiting(): void {
    while (this.#waiting.length > 0 && this.#inFlight < SMALLEST_BATCH) {
      const isFew = this.#waiting.length < SMALLEST_BATCH && this.#waiting[0]?.writes.length === 1;
      const units = isFew ? this.#waiting.splice(0, 1) : this.#takeBatch();
      const weight = isFew ? 1 : SMALLEST_BATCH;
      this.#inFlight += weight;
      void this.#send(units).then(() => {
        this.#inFlight -= weight;
        this.#sendWaiting();
      });
    }
  }

  #takeBatch(): Unit[] {
    let records = 0;
    const end = this.#waiting.findIndex(
      (unit) => (records += unit.writes.length) > LARGEST_ATOMIC_BATCH || isLarge(unit),
    );
    return this.#waiting.splice(0, end < 0 ? Infinity : Math.max(end, 1));
  }

  /** One refusal refuses the whole batch, and then each unit is tried by itself. */
  async #send(units: readonly Unit[]): Promise<void> {
    const batch = writeRecords(
      this.bus,
      units.flatMap(({ writes }) => writes),
    );
    const [outcome] = await Promise.allSettled([batch]);
    let next = outcome.status === 'fulfilled' ? outcome.value : undefined;
    const isRefused = outcome.status === 'fulfilled' ? next === undefined : outcome.reason instanceof RefusedWriteError;
    for (const { writes, settle } of units) {
      if (next !== undefined) {
        settle(Promise.resolve(next));
        next += writes.length;
        continue;
      }
      const alone = isRefused && units.length > 1 ? writeRecords(this.bus, writes) : batch;
      settle(alone);
      // NATS has room for only so many batches at once.
      if (writes.length > 1) await Promise.allSettled([alone]);
    }
  }
}
