import { SECOND } from '@muster/contracts/core';
import { Emitter, type Scope } from '@muster/platform/runtime';

/** A first list may be long. */
const FIRST_GRACE_MS = 5 * SECOND;
/** Enough to list again after a watch has expired. */
const GRACE_MS = SECOND;

/** Says when a cluster has been out of reach for long enough to store that with each of its targets. */
export class Reachability {
  readonly changes = new Emitter();
  staleSince: number | undefined;
  #grace: NodeJS.Timeout | undefined;
  #isInReach = false;

  constructor(scope: Scope) {
    this.#lose(FIRST_GRACE_MS);
    scope.defer(() => clearTimeout(this.#grace));
  }

  set(isInReach: boolean): void {
    if (isInReach === this.#isInReach) return;
    this.#isInReach = isInReach;
    clearTimeout(this.#grace);
    this.staleSince = undefined;
    if (isInReach) this.changes.emit();
    else this.#lose(GRACE_MS);
  }

  #lose(graceMs: number): void {
    const lostAt = Date.now();
    this.#grace = setTimeout(() => {
      this.staleSince = lostAt;
      this.changes.emit();
    }, graceMs);
  }
}
