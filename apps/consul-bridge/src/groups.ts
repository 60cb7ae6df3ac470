const NONE: ReadonlyMap<string, never> = new Map<string, never>();

/** Values by key, within groups such as nodes. A group lasts as long as it has a value. */
export class Groups<T> {
  readonly #groups = new Map<string, Map<string, T>>();

  constructor(private readonly groupOf: (value: T) => string) {}

  of(group: string): ReadonlyMap<string, T> {
    return this.#groups.get(group) ?? NONE;
  }

  names(): Iterable<string> {
    return this.#groups.keys();
  }

  /** Returns the groups that have changed. */
  replace(key: string, before: T | undefined, after: T | undefined): string[] {
    if (before === after) return [];
    const [from, to] = [before, after].map((value) => (value === undefined ? undefined : this.groupOf(value)));
    if (from !== undefined && from !== to) this.#groups.get(from)?.delete(key);
    if (after && to !== undefined) this.#groups.set(to, (this.#groups.get(to) ?? new Map<string, T>()).set(key, after));
    if (from !== undefined && this.of(from).size === 0) this.#groups.delete(from);
    return [from, to].filter((group) => group !== undefined);
  }
}
