import { parseDuration, SECOND } from '@muster/contracts/core';
import { failing, isResult, tidy, type Outcome } from './outcome.ts';
import { RunningCheck } from './running-check.ts';
import { STALL_MS } from './timeout.ts';

/** A result that was set during a stall of this process is waiting unread, and gets this long to be read. */
const AFTER_STALL_MS = SECOND;

/** A check whose result the application sets, and which fails when the application stops doing so. */
export class TtlCheck extends RunningCheck {
  readonly #ttlMs = parseDuration(this.definition.check.ttl ?? '');
  #lastMessage =
    this.verdict?.status === 'pending' ? '' : (this.verdict?.message ?? '').replace(/^TTL expired(: |$)/, '');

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
      this.announce(tidy(failing(this.#lastMessage === '' ? 'TTL expired' : `TTL expired: ${this.#lastMessage}`)));
    };
    // A result that ran out while nobody watched must not be told even once.
    const deadline = start + this.#ttlMs;
    if (deadline <= this.clock.monotonic()) return expire();
    this.alarm.set(deadline, () => {
      const now = this.clock.monotonic();
      if (now - deadline <= STALL_MS) expire();
      else this.alarm.set(now + AFTER_STALL_MS, expire);
    });
  }
}
