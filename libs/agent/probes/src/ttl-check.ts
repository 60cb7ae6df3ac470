import { parseDuration } from '@muster/contracts/core';
import { failing, isResult, tidy, type Outcome, type Verdict } from './outcome.ts';
import { RunningCheck } from './running-check.ts';

/** A check whose result the application sets, and which fails when the application stops doing so. */
export class TtlCheck extends RunningCheck {
  readonly #ttlMs = parseDuration(this.definition.check.ttl ?? '');
  #active = false;
  #lastMessage = this.verdict?.message ?? '';

  resume(): void {
    if (this.#active) return;
    this.#active = true;
    this.assumeInitialStatus();
    const wasSet = isResult(this.verdict?.status ?? '');
    this.#expireAfter(wasSet ? this.heardAt : Math.max(this.notBefore, this.clock.monotonic()));
  }

  pause(): void {
    this.#active = false;
    this.alarm.clear();
  }

  runNow(): Promise<Verdict | undefined> {
    return Promise.resolve(this.verdict);
  }

  set(outcome: Outcome): void {
    if (this.finished) return;
    this.heardAt = this.clock.monotonic();
    this.#lastMessage = outcome.message;
    if (this.#active) this.#expireAfter(this.heardAt);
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
