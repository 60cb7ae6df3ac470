/** Names one of a key's stored records. */
type Version = Readonly<{ epoch: string; sequence: number }>;

/**
 * The latest decoded record of each key, so that the services of one process hold one object for it between them.
 * Nothing passes from one to another here: each asks only for a record that has reached it over its own connection.
 */
export class DecodeCache {
  readonly #latest = new Map<string, Version & { readonly value: unknown }>();

  get<T>(key: string, { epoch, sequence }: Version, decode: () => T): T {
    const latest = this.#latest.get(key);
    const known = latest?.epoch === epoch ? latest.sequence : 0;
    if (sequence === known) return latest?.value as T;
    const value = decode();
    // Each service has to find out for itself that a record is damaged.
    if (sequence > known && value !== undefined) this.#latest.set(key, { epoch, sequence, value });
    return value;
  }

  forget(key: string): void {
    this.#latest.delete(key);
  }
}
