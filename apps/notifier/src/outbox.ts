import { backoff, SECOND } from '@muster/contracts/core';
import { KeyedMutex, takeTurn, type Clock } from '@muster/platform/runtime';
import pLimit from 'p-limit';
import { laneOf, type Notice } from './notice.ts';
import { FIRST_RETRY_MS, LONGEST_RETRY_MS, type Receiver } from './receiver.ts';

/** No more pages are taken in while this many wait. */
const MOST_WAITING = 128;
const MOST_PROBES = 64;

/**
 * The events that a Webhook has yet to accept. A refusal may be the fault of the event or of the receiver, and only
 * another event can tell. So when nothing gets through, some are sent out of turn, as probes.
 */
export class Outbox {
  /** Oldest first. */
  readonly waiting = new Set<Notice>();
  #stall: { readonly since: number; rounds: number } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly receiver: Receiver,
  ) {}

  get isFull(): boolean {
    return this.waiting.size >= MOST_WAITING;
  }

  /** Sends what it can. Gives the time until the next round, if any are left. */
  async flush(): Promise<number | undefined> {
    const [oldest] = this.waiting;
    if (!oldest) return undefined;
    await takeTurn();
    const before = this.waiting.size;
    // Alone and ahead of any probe, so that a receiver that has been mended gets all in order.
    if (this.receiver.hasRefused(oldest)) await this.#send(oldest);
    await this.#sendInLanes();
    const others = [...this.waiting].slice(1);
    const next = this.#mostProbes() > 0 ? others[(this.#stall?.rounds ?? 0) % others.length] : undefined;
    if (next) await this.#send(next);
    if (this.waiting.size === 0) return undefined;
    if (this.waiting.size < before) return 0;
    this.#stall ??= { since: this.clock.monotonic(), rounds: 0 };
    return backoff(++this.#stall.rounds, FIRST_RETRY_MS, LONGEST_RETRY_MS);
  }

  #mostProbes(): number {
    if (!this.#stall) return 0;
    return Math.min(MOST_PROBES, Math.floor((this.clock.monotonic() - this.#stall.since) / SECOND));
  }

  async #sendInLanes(): Promise<void> {
    const { receiver } = this;
    const lanes = new KeyedMutex();
    const limit = pLimit(receiver.format.width);
    const blocked = new Set<string>();
    let probes = 0;
    const offer = async (notice: Notice): Promise<void> => {
      const isDue = blocked.has(laneOf(notice))
        ? !receiver.hasRefused(notice) && probes++ < this.#mostProbes()
        : !receiver.hasRefused(notice) || receiver.hasAcceptedSince(notice);
      if (isDue) await this.#send(notice);
      if (this.waiting.has(notice)) blocked.add(laneOf(notice));
    };
    // The limit comes first, so that requests begin in the stream's order and the cursor keeps up with them.
    await limit.map([...this.waiting], (notice) => lanes.run(laneOf(notice), () => offer(notice)));
  }

  async #send(notice: Notice): Promise<void> {
    if (!(await this.receiver.send(notice))) return;
    this.waiting.delete(notice);
    this.#stall = undefined;
  }
}
