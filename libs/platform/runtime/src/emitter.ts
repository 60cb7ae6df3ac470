import type { Lifetime } from './lifetime.ts';

/** One kind of event, whose listeners each last for a lifetime. */
export class Emitter<Event = void> {
  readonly #listeners = new Set<(event: Event) => void>();

  on(lifetime: Lifetime, listener: (event: Event) => void): void {
    const whileAlive = (event: Event): void => {
      if (!lifetime.isOver()) listener(event);
    };
    this.#listeners.add(whileAlive);
    lifetime.defer(() => this.#listeners.delete(whileAlive));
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
