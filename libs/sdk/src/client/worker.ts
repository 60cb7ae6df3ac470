import { backoff, hasCode, parseDuration, SECOND, type MusterError } from '@muster/contracts/core';
import { sleep } from './resumable-stream.ts';
import type { Transport } from './transport.ts';
import { LARGEST_BATCH, type Delivery } from './types.ts';

/** Below the minute after which proxies give up on a silent request. */
const WAIT_MS = 20 * SECOND;
/** No event is begun with more work than this unacknowledged. It is well within the shortest `ackWait`. */
const ACK_EVERY_MS = 250;

type Handle = (delivery: Delivery) => unknown;

export interface WorkOptions {
  /** Ends the work without an error, once the event in hand is done. */
  readonly signal?: AbortSignal;
  /** The most events to take at once. */
  readonly batchSize?: number;
  /** Called when an outage begins. The worker tries again by itself, for ever. */
  readonly onDisconnect?: (error: MusterError) => void;
  readonly onReconnect?: () => void;
}

/** One worker of a durable subscription. */
export class SubscriptionWorker {
  readonly #extendEveryMs: number;
  /** How many events to ask for, going by how long the last ones took. */
  #limit = 1;
  #failures = 0;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    ackWait: string,
    private readonly options: WorkOptions,
  ) {
    this.#extendEveryMs = parseDuration(ackWait) / 3;
  }

  /** Acknowledges the events that `handle` is done with. If that throws, it frees the rest for another try, and rejects. */
  async run(handle: Handle): Promise<void> {
    while (this.options.signal?.aborted !== true) {
      const batch = (await this.#persist(() => this.#pull())) ?? [];
      const [first] = batch;
      if (!first) continue;
      const timer = setInterval(() => void this.#settle(first, 'extend').catch(() => undefined), this.#extendEveryMs);
      await this.#workOn(batch, handle).finally(() => clearInterval(timer));
    }
  }

  async #workOn(batch: readonly Delivery[], handle: Handle): Promise<void> {
    const { signal, batchSize = LARGEST_BATCH } = this.options;
    const acknowledge = (last: Delivery): Promise<boolean | undefined> =>
      this.#persist(() => this.#settle(last, 'ack'));
    // If it fails, the rest waits for `ackWait`.
    const release = async (lastTried: Delivery): Promise<void> => {
      await this.#settle(lastTried, 'release').catch(() => undefined);
    };
    const begunAt = performance.now();
    let acknowledgedAt = begunAt;

    for (const [index, delivery] of batch.entries()) {
      try {
        await handle(delivery);
      } catch (error) {
        const previous = batch[index - 1];
        if (previous) await acknowledge(previous).catch(() => undefined);
        await release(delivery);
        throw error;
      }
      const now = performance.now();
      const isLast = index === batch.length - 1;
      const mustStop = signal?.aborted === true;
      if (!isLast && !mustStop && now - acknowledgedAt < ACK_EVERY_MS) continue;

      const pace = (index + 1) / (now - begunAt);
      this.#limit = Math.max(1, Math.min(Math.floor((pace * ACK_EVERY_MS) / 2), batchSize));
      acknowledgedAt = now;
      // A worker that has lost its batch to another must not go on with it.
      if (!(await acknowledge(delivery)) || isLast) return;
      if (signal?.aborted === true) return release(delivery);
    }
  }

  async #pull(): Promise<Delivery[]> {
    const askedAt = performance.now();
    const batch = await this.transport.items<Delivery>({
      method: 'POST',
      path: `${this.path}/pull-batch`,
      // After an outage, a quick answer shows that it is over.
      body: { wait: `${this.#failures > 0 ? 0 : WAIT_MS}ms`, limit: this.#limit },
      holdMs: WAIT_MS,
      signal: this.options.signal,
    });
    const [first] = batch;
    // If this process or its link was stalled, another worker may have done these events, and later ones too.
    const isFresh = performance.now() - askedAt < this.#extendEveryMs;
    return !first || isFresh || (await this.#persist(() => this.#settle(first, 'extend'))) ? batch : [];
  }

  /** False if the batch is no longer this worker's. */
  async #settle({ receipt }: Delivery, verdict: string): Promise<boolean> {
    try {
      await this.transport.send({ method: 'POST', path: `${this.path}/${verdict}`, body: { receipt } });
      return true;
    } catch (error) {
      if (hasCode(error, 'conflict')) return false;
      throw error;
    }
  }

  /** Tries at least once, and through any outage. Undefined if the work ends first. */
  async #persist<T>(request: () => Promise<T>): Promise<T | undefined> {
    const { signal, onDisconnect, onReconnect } = this.options;
    for (;;) {
      try {
        const answer = await request();
        if (this.#failures > 0) onReconnect?.();
        this.#failures = 0;
        return answer;
      } catch (error) {
        if (signal?.aborted === true) return undefined;
        if (!hasCode(error, 'unavailable')) throw error;
        if (this.#failures++ === 0) onDisconnect?.(error);
      }
      await sleep(backoff(this.#failures, 100, 2 * SECOND), signal);
    }
  }
}
