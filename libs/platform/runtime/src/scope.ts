import { setMaxListeners } from 'node:events';
import { systemClock, type Clock } from './clock.ts';

type Cleanup = () => unknown;

/** A span of time that things are tied to: a process, a term as leader, one request. */
export class Scope {
  readonly #controller = new AbortController();
  readonly #cleanups = new Set<Cleanup>();
  readonly #onError: (error: unknown) => void;
  #ending: Promise<void> | undefined;

  constructor(
    onError: (error: unknown) => void,
    readonly clock: Clock = systemClock,
  ) {
    this.#onError = onError;
    setMaxListeners(0, this.signal);
  }

  /** Aborts as the end begins, before any clean-up. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  isOver(): boolean {
    return this.signal.aborted;
  }

  /** Clean-ups run one after another, the last deferred first. One that is deferred too late runs at once. */
  defer(cleanup: Cleanup): void {
    if (this.isOver()) void this.#run(cleanup);
    else this.#cleanups.add(cleanup);
  }

  /** A scope that ends with this one, if not before. */
  child(clock = this.clock): Scope {
    const child = new Scope(this.#onError, clock);
    const end = (): Promise<void> => child.end();
    child.defer(() => this.#cleanups.delete(end));
    this.defer(end);
    return child;
  }

  /** Returns early when the scope ends. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        cancel();
        this.signal.removeEventListener('abort', wake);
        resolve();
      };
      const cancel = this.clock.after(ms, wake);
      this.signal.addEventListener('abort', wake);
      if (this.isOver()) wake();
    });
  }

  every(ms: number, action: () => void): void {
    this.defer(this.clock.every(ms, action));
  }

  end(): Promise<void> {
    if (!this.isOver()) {
      this.#controller.abort();
      this.#ending = this.#cleanUp();
    }
    return this.#ending ?? Promise.resolve();
  }

  async #cleanUp(): Promise<void> {
    for (const cleanup of [...this.#cleanups].reverse()) {
      // Awaiting only what is asynchronous lets a scope of plain clean-ups end in one step.
      const running = this.#run(cleanup);
      if (running) await running;
    }
  }

  #run(cleanup: Cleanup): Promise<unknown> | undefined {
    try {
      const result = cleanup();
      if (result instanceof Promise) return result.catch(this.#onError);
    } catch (error) {
      this.#onError(error);
    }
    return undefined;
  }
}
