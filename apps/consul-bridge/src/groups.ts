const NONE: ReadonlyMap<string, never> = new Map<string, never>();

/** Values by key, within groups such as nodes. A group lasts as long as it has a value. */
export class Groups<T> {
  readonly #groups = new Map<string, Map<string, T>>();

  of(group: string): ReadonlyMap<string, T> {
    return this.#groups.get(group) ?? NONE;
  }

  names(): Iterable<string> {
    return this.#groups.keys();
  }

  set(group: string, key: string, value: T): void {
    this.#groups.set(group, (this.#groups.get(group) ?? new Map<string, T>()).set(key, value));
  }

  delete(group: string, key: string): void {
    const members = this.#groups.get(group);
    members?.delete(key);
    if (members?.size === 0) this.#groups.delete(group);
  }
}
