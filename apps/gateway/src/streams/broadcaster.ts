import { Emitter, type Scope } from '@muster/platform/runtime';
import type { Watch } from '@muster/platform/store';
import type { Filter } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { frame, type EventStream } from './event-stream.ts';
import { StreamClient, type Update } from './client.ts';

/** Hands the changes of one view to all of its clients. */
export class Broadcaster {
  readonly #loads = new Emitter();
  /** Under `undefined` are the clients that take every topic. */
  readonly #byTopic = new Map<string | undefined, Set<StreamClient>>();

  /** `topic` is the part of a filter that clients are filed under, so that a change costs others nothing. */
  constructor(
    scope: Scope,
    private readonly topic: 'namespace' | 'service',
    private readonly watches: readonly Watch[],
  ) {
    for (const watch of watches) watch.changes.on(scope, () => this.#loads.emit());
  }

  get isIdle(): boolean {
    return this.#byTopic.size === 0;
  }

  publish(topic: string, update: Update): void {
    for (const client of this.#byTopic.get(topic) ?? []) client.take(update);
    for (const client of this.#byTopic.get(undefined) ?? []) client.take(update);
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
      this.#file(client, filter[this.topic]);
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

  #file(client: StreamClient, topic: string | undefined): void {
    const peers = this.#byTopic.get(topic) ?? new Set();
    this.#byTopic.set(topic, peers.add(client));
    client.scope.defer(() => {
      peers.delete(client);
      if (peers.size === 0) this.#byTopic.delete(topic);
    });
  }
}
