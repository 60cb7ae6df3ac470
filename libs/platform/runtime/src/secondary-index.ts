import { isSame } from '@muster/contracts/core';

const NO_KEYS: ReadonlySet<string> = new Set();

/** Finds a table's records by something other than their keys. */
export class SecondaryIndex<T> {
  readonly #keysByTerm = new Map<string, Set<string>>();

  constructor(
    private readonly termsOf: (value: T) => readonly string[],
    private readonly read: (key: string) => T | undefined,
  ) {}

  /** A live view: copy it before awaiting. */
  keys(term: string): ReadonlySet<string> {
    return this.#keysByTerm.get(term) ?? NO_KEYS;
  }

  values(term: string): T[] {
    return [...this.keys(term)].map(this.read).filter((value) => value !== undefined);
  }

  /** Each term that has a record. */
  terms(): IterableIterator<string> {
    return this.#keysByTerm.keys();
  }

  move(key: string, previous: T | undefined, current: T | undefined): void {
    const from = previous === undefined ? [] : this.termsOf(previous);
    const to = current === undefined ? [] : this.termsOf(current);
    if (isSame(from, to)) return;
    for (const term of from) {
      const keys = this.#keysByTerm.get(term);
      keys?.delete(key);
      if (keys?.size === 0) this.#keysByTerm.delete(term);
    }
    for (const term of to) this.#keysByTerm.set(term, (this.#keysByTerm.get(term) ?? new Set<string>()).add(key));
  }

  clear(): void {
    this.#keysByTerm.clear();
  }
}
