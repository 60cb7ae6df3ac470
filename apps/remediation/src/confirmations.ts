import type { HealthEvent } from '@muster/contracts';
import type { Ports } from './ports.ts';

/** Counted from the question, and far less than an answer may take, so a step rests on no older word for it. */
const FRESH_MS = 250;

/** Asks the observers. What they said when a slot was reserved also serves for the first step, if that follows at once. */
export class Confirmations {
  /** By the very event that was confirmed, so that any change to the workload voids it. */
  readonly #askedAt = new WeakMap<HealthEvent, number>();

  constructor(private readonly ports: Ports) {}

  async confirmForSlot(event: HealthEvent): Promise<string | undefined> {
    const askedAt = this.ports.now();
    this.#askedAt.delete(event);
    const blockingReason = await this.ports.executor.blockingReason(event);
    if (blockingReason === undefined) this.#askedAt.set(event, askedAt);
    return blockingReason;
  }

  async confirmForStep(event: HealthEvent): Promise<string | undefined> {
    const age = this.ports.now() - (this.#askedAt.get(event) ?? -Infinity);
    this.#askedAt.delete(event);
    return age >= 0 && age <= FRESH_MS ? undefined : this.ports.executor.blockingReason(event);
  }
}
