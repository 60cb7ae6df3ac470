import { compareText } from '@muster/contracts/core';
import type { Query } from '@muster/domain/consul/api';
import { Body } from '@muster/views/consul';
import type { Fleet } from './fleet.ts';

/** How many of the indexes that it has given for one content it remembers. A client with an older one is answered at once. */
const REMEMBERED = 64;

export interface Waiter {
  /** The index of what the client has. */
  readonly index: number;
  /** That is known to be the content as it was when the client began to wait. */
  isCurrent?: boolean;
  wake(): void;
}

/** The answer to one query, shared by all who ask it. */
export class Result {
  readonly waiters = new Set<Waiter>();
  /** The names of the parts that may have changed. */
  readonly stale: Set<string>;
  bytes = 0;
  readonly #parts = new Map<string, string>();
  #given = new Set<number>();
  #index = 0;
  #body: Body | undefined;

  constructor(
    private readonly fleet: Fleet,
    readonly namespace: string,
    readonly query: Query,
  ) {
    this.stale = new Set(query.name === undefined ? fleet.namesOf(namespace, query.by) : [query.name]);
  }

  /** Renders stale parts for as long as `hasTime`. Once none is left, it wakes those for whom there is news. */
  refresh(hasTime: () => boolean): void {
    const catalog = this.fleet.catalogOf(this.namespace);
    for (const name of this.stale) {
      this.stale.delete(name);
      this.#set(name, this.query.render(catalog, name));
      if (!hasTime()) break;
    }
    if (this.stale.size > 0) return;
    const hasChanged = this.#given.size === 0;
    this.#index = Math.max(this.fleet.indexOf(this.namespace, this.query), this.#index + Number(hasChanged));
    this.#given.add(this.#index);
    if (this.#given.size > REMEMBERED) this.#given = new Set([...this.#given].slice(-REMEMBERED / 2));
    for (const waiter of this.waiters) if (waiter.isCurrent ? hasChanged : this.hasNewsFor(waiter)) waiter.wake();
  }

  /**
   * Between two indexes the content may have changed and changed back, and another replica may have given that out.
   * So only an index that was given here shows what the client has. With a later one, this replica is behind.
   */
  hasNewsFor(waiter: Waiter): boolean {
    waiter.isCurrent = this.#given.has(waiter.index);
    return !waiter.isCurrent && waiter.index < this.#index;
  }

  get index(): number {
    return this.#index;
  }

  get body(): Body {
    const join = (): string =>
      [...this.#parts]
        .sort(([a], [b]) => compareText(a, b))
        .map(([, part]) => part)
        .join();
    return (this.#body ??= new Body({ plain: Buffer.from(this.query.enclose(join())) }));
  }

  #set(name: string, part: string): void {
    const before = this.#parts.get(name) ?? '';
    if (part === before) return;
    if (part === '') this.#parts.delete(name);
    else this.#parts.set(name, part);
    this.bytes += part.length - before.length;
    this.#body = undefined;
    this.#given.clear();
  }
}
