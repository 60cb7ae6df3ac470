import type { Scope } from './scope.ts';

/** One kind of event, whose listeners each last for a scope. */
export class Emitter<Event = void> {
  readonly #listeners = new Set<(event: Event) => void>();

  get isHeard(): boolean {
    return this.#listeners.size > 0;
  }

  on(scope: Scope, listener: (event: Event) => void): void {
    const whileAlive = (event: Event): void => {
      if (!scope.isOver()) listener(event);
    };
    this.#listeners.add(whileAlive);
    scope.defer(() => this.#listeners.delete(whileAlive));
  }

  emit(event: Event): void {
    for (const listener of this.#listeners) listener(event);
  }

  /** Tests the condition now and after each event. False if the signal aborts before it holds. */
  until(condition: () => boolean, signal: AbortSignal): Promise<boolean> {
    if (condition() || signal.aborted) return Promise.resolve(condition());
    return new Promise((resolve) => {
      const test = (): void => {
        const holds = condition();
        if (!holds && !signal.aborted) return;
        this.#listeners.delete(test);
        signal.removeEventListener('abort', test);
        resolve(holds);
      };
      this.#listeners.add(test);
      signal.addEventListener('abort', test);
    });
  }
}
