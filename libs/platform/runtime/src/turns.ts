/** Runs the tasks of each key one after another, in the order in which they came. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  isTaken(key: string): boolean {
    return this.#last.has(key);
  }

  take<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(task);
    const forget = (): void => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    };
    const done = result.then(forget, forget);
    this.#last.set(key, done);
    return result;
  }
}
