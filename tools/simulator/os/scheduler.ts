import TinyQueue from 'tinyqueue';
import type { Process } from './process.ts';

/** Taken before the simulated one replaces it. */
const { setImmediate } = globalThis;
/** Node settles all promises between two immediates, so many tasks can be run in one turn of its loop. */
const TASKS_PER_TURN = 500;

export interface Task {
  readonly at: number;
  readonly order: number;
  /** Undefined for the kernel, which neither pauses nor dies. */
  readonly owner: Process | undefined;
  /** Unset to cancel it. */
  action: (() => void) | undefined;
}

/**
 * The one thread of a simulation. It runs a task, lets every promise settle that can, and jumps to the time of the next.
 * So all that runs in between belongs to the task's process, which is how a timer or a socket knows whose it is.
 */
export class Scheduler {
  /** Milliseconds since the simulation began. */
  now = 0;
  current: Process | undefined;
  readonly #tasks = new TinyQueue<Task>([], (a, b) => a.at - b.at || a.order - b.order);
  #added = 0;

  add(at: number, owner: Process | undefined, action: () => void): Task {
    const task = { at, order: this.#added++, owner, action };
    this.#tasks.push(task);
    return task;
  }

  /** For a task that came due while its process was paused. */
  putBack(task: Task): void {
    this.#tasks.push(task);
  }

  async runUntil(signal: AbortSignal): Promise<void> {
    const step = (): void => {
      if (!signal.aborted) this.#step();
    };
    while (!signal.aborted) {
      for (let count = 0; count < TASKS_PER_TURN; count++) setImmediate(step);
      await new Promise((resolve) => setImmediate(resolve));
    }
  }

  #step(): void {
    for (let task; (task = this.#tasks.pop());) {
      if (!task.action || task.owner?.takes(task) === false) continue;
      this.now = Math.max(this.now, task.at);
      this.current = task.owner;
      return task.action();
    }
    throw new Error('the simulation waits for something, and no timer is left');
  }
}
