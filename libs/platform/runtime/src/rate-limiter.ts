import { MINUTE, SECOND } from '@muster/contracts/core';
import type { Scope } from './scope.ts';

export type Rate = Readonly<{ perSecond: number; burst: number }>;

/** One sender's share. */
export class Allowance {
  /** When it will have its whole burst again. */
  restedAt = -Infinity;
  /** For a caller that also limits how many requests wait for their answers. */
  underWay = 0;

  /** False if nothing is left. What is left need not cover the cost, so no cost is too high ever to pass. */
  take({ perSecond, burst }: Rate, now: number, cost: number): boolean {
    const restedAt = Math.max(now, this.restedAt);
    if (restedAt - now >= (burst * SECOND) / perSecond) return false;
    this.restedAt = restedAt + (cost * SECOND) / perSecond;
    return true;
  }
}

/** Holds each of many senders to a rate of its own. */
export class RateLimiter {
  readonly #allowances = new Map<string, Allowance>();

  constructor(
    private readonly scope: Scope,
    private readonly rate: Rate,
  ) {
    scope.every(MINUTE, () => {
      for (const [sender, { restedAt, underWay }] of this.#allowances)
        if (restedAt <= scope.clock.monotonic() && underWay === 0) this.#allowances.delete(sender);
    });
  }

  allowanceOf(sender: string): Allowance {
    let allowance = this.#allowances.get(sender);
    if (!allowance) this.#allowances.set(sender, (allowance = new Allowance()));
    return allowance;
  }

  take(sender: string, cost = 1): boolean {
    return this.allowanceOf(sender).take(this.rate, this.scope.clock.monotonic(), cost);
  }
}
