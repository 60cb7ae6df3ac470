const NO_TERMS: readonly string[] = [];
const NO_KEYS: ReadonlySet<string> = new Set();

/** Finds a table's records by something other than their keys. */
export class SecondaryIndex<T> {
  /** A lone key stands for itself, since a set takes ten times its memory. */
  readonly #keysByTerm = new Map<string, Set<string> | string>();

  constructor(
    private readonly termsOf: (value: T) => readonly string[],
    private readonly read: (key: string) => T | undefined,
  ) {}

  get isEmpty(): boolean {
    return this.#keysByTerm.size === 0;
  }

  /** It may change with the table: copy it before awaiting. */
  keys(term: string): ReadonlySet<string> {
    const keys = this.#keysByTerm.get(term) ?? NO_KEYS;
    return typeof keys === 'string' ? new Set([keys]) : keys;
  }

  values(term: string): T[] {
    return [...this.keys(term)].map(this.read).filter((value) => value !== undefined);
  }

  /** Each term that has a record. */
  terms(): IterableIterator<string> {
    return this.#keysByTerm.keys();
  }

  move(key: string, previous: T | undefined, current: T | undefined): void {
    const from = previous === undefined ? NO_TERMS : this.termsOf(previous);
    const to = current === undefined ? NO_TERMS : this.termsOf(current);
    if (from.length === to.length && from.every((term, index) => term === to[index])) return;
    for (const term of from) {
      const keys = this.#keysByTerm.get(term);
      if (typeof keys === 'object') keys.delete(key);
      if (typeof keys === 'object' ? keys.size === 0 : keys === key) this.#keysByTerm.delete(term);
    }
    for (const term of to) {
      const keys = this.#keysByTerm.get(term);
      if (typeof keys === 'object') keys.add(key);
      else this.#keysByTerm.set(term, keys === undefined ? key : new Set([keys, key]));
    }
  }

  clear(): void {
    this.#keysByTerm.clear();
  }
}
