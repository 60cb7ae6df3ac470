import { parseDuration } from '@muster/contracts/core';
import { failing, isResult, tidy, type Outcome } from './outcome.ts';
import { RunningCheck } from './running-check.ts';

/** A check whose result the application sets, and which fails when the application stops doing so. */
export class TtlCheck extends RunningCheck {
  readonly #ttlMs = parseDuration(this.definition.check.ttl ?? '');
  #lastMessage = this.verdict?.message ?? '';

  protected start(): void {
    const wasSet = isResult(this.verdict?.status ?? '');
    this.#expireAfter(wasSet ? this.heardAt : Math.max(this.notBefore, this.clock.monotonic()));
  }

  set(outcome: Outcome): void {
    if (this.finished) return;
    this.heardAt = this.clock.monotonic();
    this.#lastMessage = outcome.message;
    if (this.active) this.#expireAfter(this.heardAt);
    this.decide(tidy(outcome));
  }

  #expireAfter(start: number): void {
    const expire = (): void => {
      this.decide(tidy(failing(this.#lastMessage === '' ? 'TTL expired' : `TTL expired: ${this.#lastMessage}`)));
    };
    // A result that ran out while nobody watched must not be told even once.
    if (start + this.#ttlMs <= this.clock.monotonic()) expire();
    else this.alarm.set(start + this.#ttlMs, expire);
  }
}
