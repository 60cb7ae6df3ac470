import { backoff, hasCode, parseDuration, SECOND, type MusterError } from '@muster/contracts/core';
import { sleep } from './resumable-stream.ts';
import type { Transport } from './transport.ts';
import type { Delivery } from './types.ts';

/** Below the minute after which proxies give up on a silent request. */
const WAIT_MS = 20 * SECOND;

export interface WorkOptions {
  /** Ends the work without an error, once the event in hand is done. */
  readonly signal?: AbortSignal;
  /** Called when an outage begins. The worker tries again by itself, for ever. */
  readonly onDisconnect?: (error: MusterError) => void;
  readonly onReconnect?: () => void;
}

/** One worker of a durable subscription. */
export class SubscriptionWorker {
  readonly #extendEveryMs: number;
  #failures = 0;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    ackWait: string,
    private readonly options: WorkOptions,
  ) {
    this.#extendEveryMs = parseDuration(ackWait) / 3;
  }

  /** Acknowledges each event once `handle` is done. If that throws, it frees the event for another try, and rejects. */
  async run(handle: (delivery: Delivery) => unknown): Promise<void> {
    while (this.options.signal?.aborted !== true) {
      const delivery = await this.#persist(() => this.#pull());
      if (!delivery) continue;
      const tell = (verdict: string): Promise<boolean> => this.#settle(delivery, verdict);
      const timer = setInterval(() => void tell('extend').catch(() => undefined), this.#extendEveryMs);
      try {
        await handle(delivery);
      } catch (error) {
        await tell('release').catch(() => undefined);
        throw error;
      } finally {
        clearInterval(timer);
      }
      await this.#persist(() => tell('ack'));
    }
  }

  async #pull(): Promise<Delivery | undefined> {
    const askedAt = performance.now();
    const answer = await this.transport.send({
      method: 'POST',
      path: `${this.path}/pull`,
      // After an outage, a quick answer shows that it is over.
      body: { wait: `${this.#failures > 0 ? 0 : WAIT_MS}ms` },
      holdMs: WAIT_MS,
      signal: this.options.signal,
    });
    if (answer.status === 204) return undefined;
    const delivery = this.transport.bodyOf<Delivery>(answer, 'receipt', 'event');
    // If this process or its link was stalled, another worker may have done this event, and later ones too.
    const isFresh = performance.now() - askedAt < this.#extendEveryMs;
    return isFresh || (await this.#persist(() => this.#settle(delivery, 'extend'))) ? delivery : undefined;
  }

  /** False if the event is no longer this worker's. */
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
