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
  #cancelGrace: (() => void) | undefined;
  #isInReach = false;

  constructor(private readonly scope: Scope) {
    this.#lose(FIRST_GRACE_MS);
    scope.defer(() => this.#cancelGrace?.());
  }

  set(isInReach: boolean): void {
    if (isInReach === this.#isInReach) return;
    this.#isInReach = isInReach;
    this.#cancelGrace?.();
    this.staleSince = undefined;
    if (isInReach) this.changes.emit();
    else this.#lose(GRACE_MS);
  }

  #lose(graceMs: number): void {
    const { clock } = this.scope;
    const lostAt = clock.now();
    this.#cancelGrace = clock.after(graceMs, () => {
      this.staleSince = lostAt;
      this.changes.emit();
    });
  }
}
