import { MINUTE, SECOND } from '@muster/contracts/core';
import type { Scope } from './scope.ts';

export type Rate = Readonly<{ perSecond: number; burst: number }>;

/** Holds each of many senders to a rate of its own. */
export class RateLimiter {
  /** When each sender will have its whole burst again. */
  readonly #restedAt = new Map<string, number>();

  constructor(
    private readonly scope: Scope,
    private readonly rate: Rate,
  ) {
    scope.every(MINUTE, () => {
      for (const [sender, at] of this.#restedAt) if (at <= scope.clock.monotonic()) this.#restedAt.delete(sender);
    });
  }

  /** False if nothing is left. What is left need not cover the cost, so no cost is too high ever to pass. */
  take(sender: string, cost = 1): boolean {
    const { perSecond, burst } = this.rate;
    const now = this.scope.clock.monotonic();
    const restedAt = Math.max(now, this.#restedAt.get(sender) ?? now);
    if (restedAt - now >= (burst * SECOND) / perSecond) return false;
    this.#restedAt.set(sender, restedAt + (cost * SECOND) / perSecond);
    return true;
  }
}
