/** Of `a.b.c`: `b.c` and `c`. */
export const ancestorsOf = (name: string): string[] =>
  Array.from(name.matchAll(/\./g), ({ index }) => name.slice(index + 1));

/**
 * The ends of the dotted names in each namespace, and the empty name, which is above them all. DNS has no records for
 * such a name, but NXDOMAIN would tell a resolver that nothing below it exists either (RFC 8020).
 */
export class NamesAbove {
  readonly #counts = new Map<string, number>();

  /** Takes `NAMESPACE/NAME`, with 1 when it comes and -1 when it goes. */
  count(key: string, change: number): void {
    const namespace = key.slice(0, key.indexOf('/') + 1);
    for (const ancestor of ['', ...ancestorsOf(key.slice(namespace.length))]) {
      const count = (this.#counts.get(namespace + ancestor) ?? 0) + change;
      if (count > 0) this.#counts.set(namespace + ancestor, count);
      else this.#counts.delete(namespace + ancestor);
    }
  }

  has(key: string): boolean {
    return this.#counts.has(key);
  }

  clear(): void {
    this.#counts.clear();
  }
}
