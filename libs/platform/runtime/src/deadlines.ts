import TinyQueue from 'tinyqueue';
import type { CancelTimer } from './clock.ts';
import type { Scope } from './scope.ts';

interface Entry<Key> {
  readonly key: Key;
  readonly at: number;
}

const soonestFirst = <Key>(a: Entry<Key>, b: Entry<Key>): number => a.at - b.at;

/** Any number of deadlines, one for each key, on one heap and one timer. */
export class Deadlines<Key = string> {
  readonly #current = new Map<Key, Entry<Key>>();
  /** Also holds replaced entries, which are skipped when they come up. */
  #heap = new TinyQueue<Entry<Key>>([], soonestFirst);
  #cancelTimer: CancelTimer | undefined;
  #timerAt = Infinity;

  /** `now` may run slower than the scope's clock, but not faster. */
  constructor(
    private readonly scope: Scope,
    private readonly onDue: (key: Key) => void,
    private readonly now = scope.clock.monotonic,
  ) {
    scope.defer(() => this.#cancelTimer?.());
  }

  get(key: Key): number | undefined {
    return this.#current.get(key)?.at;
  }

  /** Replaces the key's deadline; `undefined` cancels it. */
  set(key: Key, at: number | undefined): void {
    if (at === this.get(key)) return;
    if (at === undefined) {
      this.#current.delete(key);
      return;
    }
    const entry = { key, at };
    this.#current.set(key, entry);
    this.#heap.push(entry);
    if (this.#heap.length > 2 * this.#current.size + 1024) {
      this.#heap = new TinyQueue([...this.#current.values()], soonestFirst);
    }
    this.#arm(at);
  }

  #arm(at: number): void {
    if (at >= this.#timerAt || this.scope.isOver()) return;
    this.#cancelTimer?.();
    this.#timerAt = at;
    this.#cancelTimer = this.scope.clock.after(Math.ceil(Math.max(0, at - this.now())), () => this.#fire());
  }

  #fire(): void {
    const now = this.now();
    const due: Entry<Key>[] = [];
    for (let next = this.#heap.peek(); next && next.at <= now; next = this.#heap.peek()) {
      due.push(next);
      this.#heap.pop();
    }
    this.#timerAt = Infinity;
    this.#arm(this.#heap.peek()?.at ?? Infinity);
    for (const entry of due) {
      if (this.#current.get(entry.key) !== entry || this.scope.isOver()) continue;
      this.#current.delete(entry.key);
      this.onDue(entry.key);
    }
  }
}
