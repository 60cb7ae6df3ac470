import { SubscriptionProgress, subscriptionProgress } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { decodeRecord, openStream, readRecord, writeRecord } from '@muster/platform/store';
import { askStore } from '../ask-store.ts';

const { stream } = subscriptionProgress;
/** Opening a stream gives it the replicas that it lacks. */
const OPEN_EVERY_MS = MINUTE;

export interface StoredProgress {
  readonly progress: SubscriptionProgress;
  /** What a write must expect. */
  readonly sequence: number;
  /** When it was written, on NATS's clock. */
  readonly time: number;
}

/** One record for each subscription, which every gateway writes by compare-and-set. */
export class ProgressRecords {
  #openedAt = -Infinity;

  constructor(private readonly bus: Bus) {}

  /** A record with another mark counts as none. */
  async read(consumer: string, mark: string): Promise<StoredProgress> {
    const key = subscriptionProgress.keyOf(SubscriptionProgress.create({ consumer }));
    const record = await this.#use(() => readRecord(this.bus, stream, { last_by_subj: key }));
    const stored = record?.data && decodeRecord(this.bus, subscriptionProgress, key, record.data);
    const progress = stored?.mark === mark ? stored : SubscriptionProgress.create({ consumer, mark });
    return { progress, sequence: record?.sequence ?? 0, time: record?.time ?? 0 };
  }

  /** False if the record has been written since it was read. */
  async replace({ sequence }: StoredProgress, next: SubscriptionProgress): Promise<boolean> {
    const key = subscriptionProgress.keyOf(next);
    return (await writeRecord(this.bus, key, SubscriptionProgress.encode(next), sequence)) !== undefined;
  }

  async delete(consumer: string): Promise<void> {
    const filter = subscriptionProgress.keyOf(SubscriptionProgress.create({ consumer }));
    await this.#use(() => askStore(this.bus, this.bus.manager.streams.purge(stream.name, { filter })));
  }

  /** The stream is made when it is first needed, and again if the store has been lost. */
  async #use<T>(request: () => Promise<T>): Promise<T> {
    const now = this.bus.context.clock.monotonic();
    if (now < this.#openedAt + OPEN_EVERY_MS) {
      try {
        return await request();
      } catch {
        // If the stream is there, the second try tells what else is wrong.
      }
    }
    await askStore(this.bus, openStream(this.bus, stream));
    this.#openedAt = now;
    return request();
  }
}
