import { clausesOf, Postings, termsOf, type Selection, type Traits } from './selections.ts';

/** Every thing has this term. A selection that requires nothing is filed under it. */
const ANY = '';

interface Entry<Key> {
  readonly key: Key;
  readonly required: readonly ReadonlySet<string>[];
  readonly forbidden: ReadonlySet<string>;
  readonly filedUnder: readonly string[];
}

/**
 * Finds the selections that match a thing without trying them all. Each is filed under one of its requirements, the
 * one that the fewest others are filed under, so what many have in common, such as `env=prod`, brings few of them up.
 */
export class SelectorIndex<Key = string> {
  /** How many selections have been tried in all. */
  tried = 0;
  readonly #entries = new Map<Key, Entry<Key>[]>();
  readonly #postings = new Postings<Entry<Key>>();

  /** Replaces what the key selects. It matches a thing if any of its selections does. */
  set(key: Key, ...selections: readonly Selection[]): void {
    this.delete(key);
    const entries = selections.map(clausesOf).map(({ required, forbidden }) => {
      const filedUnder = this.#postings.rarest(required) ?? [ANY];
      const entry = {
        key,
        required: required.map((terms) => new Set(terms)),
        forbidden: new Set(forbidden),
        filedUnder,
      };
      this.#postings.add(filedUnder, entry);
      return entry;
    });
    if (entries.length > 0) this.#entries.set(key, entries);
  }

  delete(key: Key): void {
    for (const entry of this.#entries.get(key) ?? []) this.#postings.delete(entry.filedUnder, entry);
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
    this.#postings.clear();
  }

  /** In no particular order. */
  matching(traits: Traits): Set<Key> {
    const keys = new Set<Key>();
    if (this.#entries.size === 0) return keys;
    const terms = termsOf(traits);
    const hasOneOf = (wanted: ReadonlySet<string>): boolean =>
      wanted.size > 0 && terms.some((term) => wanted.has(term));
    for (const term of [ANY, ...terms]) {
      for (const { key, required, forbidden } of this.#postings.get(term) ?? []) {
        this.tried++;
        if (required.every(hasOneOf) && !hasOneOf(forbidden)) keys.add(key);
      }
    }
    return keys;
  }
}
