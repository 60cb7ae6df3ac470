import type { Process } from './process.ts';
import type { Task } from './scheduler.ts';

/** Rounding must not make a timer that is due wait again. */
const TOLERANCE_MS = 1e-6;

/** A timer on a process's monotonic clock, which may stand still while the simulation goes on. */
export class Timer {
  #task: Task | undefined;

  constructor(
    private readonly process: Process,
    private readonly delayMs: number,
    private readonly action: () => void,
    private readonly repeats = false,
  ) {
    this.#wait(process.monotonic() + delayMs);
  }

  cancel(): void {
    if (this.#task) this.#task.action = undefined;
  }

  #wait(dueAt: number): void {
    const { process } = this;
    this.#task = process.post(() => {
      if (process.monotonic() < dueAt - TOLERANCE_MS) return this.#wait(dueAt);
      if (this.repeats) this.#wait(process.monotonic() + this.delayMs);
      this.action();
    }, dueAt - process.monotonic());
  }
}
