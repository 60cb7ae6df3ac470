import type { Any, DiscoveryRequest, DiscoveryResponse } from './messages.ts';

export interface Source {
  readonly typeUrl: string;
  /** A response must hold all that the client wants, since it deletes what is left out. */
  readonly isWhole: boolean;
  /** What a client that names nothing gets. */
  everything?(): readonly string[];
  resourceOf(name: string): Any | undefined;
}

const isSameResource = (a: Any, b: Any | undefined): boolean =>
  a === b || (b !== undefined && Buffer.compare(a.value, b.value) === 0);

/**
 * What one client wants of one type, and what it has. It gets no response while it has yet to answer the last, so the
 * changes for a slow client merge, and take no memory.
 */
export class Subscription {
  #named: ReadonlySet<string> = new Set();
  #hasNamed = false;
  readonly #sent = new Map<string, Any>();
  readonly #stale = new Set<string>();
  #responses = 0;
  #isAwaited = false;
  #hasDeleted = false;

  constructor(
    private readonly source: Source,
    private readonly send: (response: DiscoveryResponse) => void,
  ) {}

  /** Naming nothing means everything, unless it has named something before. */
  get wantsAll(): boolean {
    return this.#named.has('*') || !this.#hasNamed;
  }

  get names(): ReadonlySet<string> {
    return this.wantsAll ? new Set([...this.#named, ...(this.source.everything?.() ?? [])]) : this.#named;
  }

  /** Returns whether it has changed what it wants. */
  take({ resourceNames, responseNonce }: DiscoveryRequest): boolean {
    const named = this.#named;
    const isNew =
      this.#responses === 0 || resourceNames.length !== named.size || resourceNames.some((name) => !named.has(name));
    if (responseNonce === String(this.#responses)) this.#isAwaited = false;
    if (isNew) this.#named = new Set(resourceNames);
    this.#hasNamed ||= resourceNames.length > 0;
    return isNew;
  }

  /** Sends what has changed among these, or as soon as it may. */
  review(names: Iterable<string>): void {
    for (const name of names) this.#stale.add(name);
    if (this.#isAwaited || (this.#stale.size === 0 && !this.#hasDeleted && this.#responses > 0)) return;
    const wanted = this.names;
    const changed: Any[] = [];
    for (const name of this.#stale) {
      const resource = wanted.has(name) ? this.source.resourceOf(name) : undefined;
      if (!resource || isSameResource(resource, this.#sent.get(name))) continue;
      changed.push(resource);
      this.#sent.set(name, resource);
    }
    this.#stale.clear();
    const { typeUrl, isWhole } = this.source;
    if (changed.length === 0 && !(isWhole && (this.#hasDeleted || this.#responses === 0))) return;
    this.#hasDeleted = false;
    const nonce = String(++this.#responses);
    this.#isAwaited = true;
    this.send({ versionInfo: nonce, nonce, typeUrl, resources: isWhole ? [...this.#sent.values()] : changed });
  }

  /** After a change of what it wants, or of what there is. A client forgets at once what it no longer names. */
  reviewAll(): void {
    const { names } = this;
    for (const name of this.#sent.keys()) {
      if (names.has(name)) continue;
      this.#sent.delete(name);
      this.#hasDeleted = true;
    }
    this.review(names);
  }
}
