import type { CancelTimer, Clock } from '@muster/platform/runtime';

/** One wake-up, at a monotonic time. It never rings early, which a bare timer can. */
export class Alarm {
  #cancel: CancelTimer | undefined;

  constructor(private readonly clock: Clock) {}

  /** Replaces the pending wake-up. */
  set(at: number, ring: () => void): void {
    const { after, monotonic } = this.clock;
    this.clear();
    this.#cancel = after(Math.max(Math.ceil(at - monotonic()), 0), () =>
      monotonic() < at ? this.set(at, ring) : ring(),
    );
  }

  clear(): void {
    this.#cancel?.();
  }
}
