/** Runs the tasks of each key one after another, in the order in which they came. */
export class KeyedMutex {
  readonly #last = new Map<string, Promise<unknown>>();

  isLocked(key: string): boolean {
    return this.#last.has(key);
  }

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(task);
    const forget = (): void => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    };
    const done = result.then(forget, forget);
    this.#last.set(key, done);
    return result;
  }
}
