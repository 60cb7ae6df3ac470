import { SelectorIndex } from '@muster/domain/model';
import { Emitter, type Scope } from '@muster/platform/runtime';
import type { Watch } from '@muster/platform/store';
import { indexedTraits, selectionOf, type Filter, type Traits } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { frame, type EventStream } from './event-stream.ts';
import { StreamClient, type Update } from './client.ts';

/** So many are asked sooner than an index is. */
const FEW_CLIENTS = 32;

/** Hands the changes of one view to all of its clients. */
export class Broadcaster {
  readonly #loads = new Emitter();
  readonly #clients = new SelectorIndex<StreamClient>();
  readonly #all = new Set<StreamClient>();

  constructor(
    scope: Scope,
    private readonly watches: readonly Watch[],
  ) {
    for (const watch of watches) watch.changes.on(scope, () => this.#loads.emit());
  }

  get isIdle(): boolean {
    return this.#all.size === 0;
  }

  /** Only the clients whose filters match the thing as it is, or as it was, hear of the update. */
  publish(now: Traits, before: Traits | undefined, update: Update): void {
    for (const client of this.#all.size <= FEW_CLIENTS ? this.#all : this.#concerned(now, before)) client.take(update);
  }

  /**
   * Serves a client until its stream ends. `begin` sends what comes before the changes. It is called in the same step
   * in which the client is filed, and again each time the store has been reset and read anew.
   */
  async serve(
    stream: EventStream,
    filter: Filter,
    begin: (client: StreamClient, isAfterReset: boolean) => Promise<void>,
  ): Promise<void> {
    const isLoaded = (): boolean => this.watches.every((watch) => watch.loaded);
    for (let isAfterReset = false; !stream.scope.isOver(); isAfterReset = true) {
      while (!isLoaded()) if (!(await this.#loads.until(isLoaded, stream.scope.signal))) return;
      const scope = stream.scope.child();
      this.#loads.on(scope, () => {
        if (!isLoaded()) void scope.end();
      });
      const client = new StreamClient(scope, stream, filter);
      this.#file(client);
      await begin(client, isAfterReset);
      await client.follow();
    }
  }

  /** For a view without cursors, where each connection starts with the whole list. */
  serveList(stream: EventStream, filter: Filter, list: () => Iterable<object>): Promise<void> {
    return this.serve(stream, filter, async (_client, isAfterReset) => {
      const items = list();
      if (isAfterReset) await stream.send([frame('reset', {})]);
      await stream.send(lazily(items, (item) => frame('changed', item)));
      await stream.send([frame('synced', {})]);
    });
  }

  #concerned(now: Traits, before: Traits | undefined): Set<StreamClient> {
    const clients = this.#clients.matching(indexedTraits(now));
    for (const client of before ? this.#clients.matching(indexedTraits(before)) : []) clients.add(client);
    return clients;
  }

  #file(client: StreamClient): void {
    this.#clients.set(client, selectionOf(client.filter));
    this.#all.add(client);
    client.scope.defer(() => {
      this.#clients.delete(client);
      this.#all.delete(client);
    });
  }
}
