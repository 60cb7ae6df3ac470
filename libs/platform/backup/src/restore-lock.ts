import { randomBytes } from 'node:crypto';
import type { StreamDefinition } from '@muster/contracts';
import { MusterError, SECOND } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { consumersOf, editMetadata, EPOCH, openStream, RESTORING, RestoringError } from '@muster/platform/store';
import pLimit from 'p-limit';
import { patiently } from './scan.ts';
import { ignoreAbsence, KEPT_STREAMS } from './streams.ts';

/** Longer than a watch takes to miss its consumer's heartbeats, after which its service stops writing. */
const STAND_DOWN_MS = 5 * SECOND;
const DELETIONS_IN_FLIGHT = 16;

/** Makes any stream that is missing, and tells whether a restore has left the store closed. */
export async function isClosed(bus: Bus): Promise<boolean> {
  try {
    for (const stream of KEPT_STREAMS) await patiently(bus, () => openStream(bus, stream));
    return false;
  } catch (error) {
    if (error instanceof RestoringError) return true;
    throw error;
  }
}

/**
 * Keeps the services out of the store while it is filled. The mark is in each stream's metadata, so it outlives this
 * process. Every service reads the resources, so they close first and open last.
 */
export class RestoreLock {
  readonly epoch = randomBytes(4).toString('hex');

  constructor(private readonly bus: Bus) {}

  /** Returns once no service follows the store any more. It deletes the durable subscriptions. */
  async begin(onWait: () => void): Promise<void> {
    const { scope } = this.bus.context;
    for (const stream of KEPT_STREAMS.toReversed()) {
      await this.#edit(stream, (metadata) => ({ ...metadata, [RESTORING]: this.epoch, [EPOCH]: this.epoch }));
    }
    // The second round is for a watch that was being opened during the first.
    for (let round = 1; round <= 2 && (await patiently(this.bus, () => this.#deleteConsumers())); round++) {
      if (round === 1) onWait();
      await scope.sleep(STAND_DOWN_MS);
    }
    scope.signal.throwIfAborted();
  }

  async end(): Promise<void> {
    for (const stream of KEPT_STREAMS) {
      await this.#edit(stream, (metadata) => {
        if (metadata[EPOCH] !== this.epoch) {
          throw new MusterError('conflict', 'another restore has taken the store over; let that one finish');
        }
        return Object.fromEntries(Object.entries(metadata).filter(([name]) => name !== RESTORING));
      });
    }
  }

  /** Whether any was being read. */
  async #deleteConsumers(): Promise<boolean> {
    const { bus } = this;
    const listed = (await Promise.all(KEPT_STREAMS.map((stream) => consumersOf(bus, stream)))).flat();
    // One whose server is away is listed without a name. A watch has then ended; a subscription will get another leader.
    const consumers = listed.filter(({ name, config }) => name !== '' || config.durable_name !== undefined);
    await pLimit(DELETIONS_IN_FLIGHT).map(consumers, ({ stream_name: stream, name }) =>
      bus.promptly(bus.manager.consumers.delete(stream, name)).catch(ignoreAbsence),
    );
    return consumers.some((consumer) => consumer.push_bound);
  }

  async #edit(
    stream: StreamDefinition,
    change: (metadata: Record<string, string>) => Record<string, string>,
  ): Promise<void> {
    await patiently(this.bus, () => editMetadata(this.bus, stream, change));
  }
}
