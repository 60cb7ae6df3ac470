import { isSame } from '@muster/contracts/core';
import { clausesOf, Postings, termsOf, type Selection, type Traits } from './selections.ts';

/** Finds the things that a selection matches, by their keys alone. It can follow a table. */
export class TraitIndex<T> {
  /** How many things have been tried in all. */
  tried = 0;
  readonly #postings = new Postings<string>();

  constructor(private readonly traitsOf: (value: T) => Traits) {}

  move(key: string, previous: T | undefined, current: T | undefined): void {
    const [from, to] = [previous, current].map((value) => (value === undefined ? undefined : this.traitsOf(value)));
    if (isSame(from, to)) return;
    if (from) this.#postings.delete(termsOf(from), key);
    if (to) this.#postings.add(termsOf(to), key);
  }

  clear(): void {
    this.#postings.clear();
  }

  /** Looks only `among` those keys if they are given, and they must be if the selection requires nothing. */
  selected(selection: Selection, among?: Iterable<string>): Set<string> {
    const { required, forbidden } = clausesOf(selection);
    const setsOf = (terms: readonly string[]): ReadonlySet<string>[] =>
      terms.map((term) => this.#postings.get(term)).filter((set) => set !== undefined);
    const [needed, barred] = [required.map(setsOf), setsOf(forbidden)];
    const keys = new Set<string>();
    for (const candidates of among ? [among] : setsOf(this.#postings.rarest(required) ?? [])) {
      for (const key of candidates) {
        this.tried++;
        const has = (set: ReadonlySet<string>): boolean => set.has(key);
        if (needed.every((sets) => sets.some(has)) && !barred.some(has)) keys.add(key);
      }
    }
    return keys;
  }
}
