import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

type Cleanup = () => unknown;

/** A span of time that things are tied to: a process, a term as leader, one request. */
export class Scope {
  readonly #controller = new AbortController();
  readonly #cleanups = new Set<Cleanup>();
  readonly #onError: (error: unknown) => void;
  #ending: Promise<void> | undefined;

  constructor(onError: (error: unknown) => void) {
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
  child(): Scope {
    const child = new Scope(this.#onError);
    const end = (): Promise<void> => child.end();
    child.defer(() => this.#cleanups.delete(end));
    this.defer(end);
    return child;
  }

  /** Returns early when the scope ends. */
  async sleep(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.signal }).catch(() => undefined);
  }

  every(ms: number, action: () => void): void {
    const timer = setInterval(action, ms);
    this.defer(() => clearInterval(timer));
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
