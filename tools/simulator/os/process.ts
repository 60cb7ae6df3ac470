import type { Machine } from './network.ts';
import type { Scheduler, Task } from './scheduler.ts';

/** What the kernel cleans up after a process. */
export interface Handle {
  /** With `isLossy`, what it has yet to get across is lost. */
  release(isLossy: boolean): void;
}

/** The owner of timers and sockets, which stop when it does. */
export class Process {
  isAlive = true;
  readonly handles = new Set<Handle>();
  /** What has come due during a pause. */
  #backlog: Task[] | undefined;
  #origin: number;

  constructor(
    private readonly scheduler: Scheduler,
    readonly machine: Machine,
  ) {
    this.#origin = scheduler.now;
  }

  monotonic(): number {
    return this.scheduler.now - this.#origin;
  }

  /** The only way for one process to run code in another. */
  post(action: () => void, delayMs = 0): Task {
    return this.scheduler.add(this.scheduler.now + delayMs, this, action);
  }

  /** Whether it runs the task now. */
  takes(task: Task): boolean {
    this.#backlog?.push(task);
    return this.isAlive && !this.#backlog;
  }

  /** Returns what ends the pause. With `stopsClock`, as in a suspended VM, the process cannot tell that time has passed. */
  pause(stopsClock = false): () => void {
    const [since, backlog] = [this.scheduler.now, (this.#backlog = [])];
    return () => {
      if (stopsClock) this.#origin += this.scheduler.now - since;
      this.#backlog = undefined;
      for (const task of backlog) this.scheduler.putBack(task);
    };
  }

  kill(isLossy = false): void {
    this.isAlive = false;
    for (const handle of this.handles) handle.release(isLossy);
  }
}
