/** Those of a changing set that pass a test, in order of their keys. A change costs a binary search, never a sort. */
export class Listing<T extends { readonly key: string }> {
  readonly #items: T[];

  /** `sorted` must be in order already. */
  constructor(
    sorted: readonly T[],
    private readonly test: (item: T) => boolean,
  ) {
    this.#items = sorted.filter(test);
  }

  get items(): readonly T[] {
    return this.#items;
  }

  /** Adds, replaces or removes the item of this key. */
  set(key: string, item: T | undefined): void {
    const place = this.#placeOf(key);
    const isThere = this.#items[place]?.key === key;
    if (item === undefined || !this.test(item)) {
      if (isThere) this.#items.splice(place, 1);
    } else if (isThere) this.#items[place] = item;
    else this.#items.splice(place, 0, item);
  }

  #placeOf(key: string): number {
    let [low, high] = [0, this.#items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#items[middle]?.key ?? key) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
