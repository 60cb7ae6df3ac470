import { Emitter, type Scope } from '@muster/platform/runtime';
import type { Watch } from '@muster/platform/store';
import type { Filter } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { frame, type EventStream } from './event-stream.ts';
import { Subscription, type Update } from './subscription.ts';

/** Hands the changes of one view to all of its clients. */
export class Broadcaster {
  readonly #loads = new Emitter();
  /** Under `undefined` are the clients that take every topic. */
  readonly #byTopic = new Map<string | undefined, Set<Subscription>>();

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
    for (const subscription of this.#byTopic.get(topic) ?? []) subscription.take(update);
    for (const subscription of this.#byTopic.get(undefined) ?? []) subscription.take(update);
  }

  /**
   * Serves a client until its stream ends. `begin` sends what comes before the changes. It is called in the same step
   * in which the subscription starts, and again each time the store has been reset and read anew.
   */
  async serve(
    stream: EventStream,
    filter: Filter,
    begin: (subscription: Subscription, isAfterReset: boolean) => Promise<void>,
  ): Promise<void> {
    const isLoaded = (): boolean => this.watches.every((watch) => watch.loaded);
    for (let isAfterReset = false; !stream.scope.isOver(); isAfterReset = true) {
      while (!isLoaded()) if (!(await this.#loads.until(isLoaded, stream.scope.signal))) return;
      const scope = stream.scope.child();
      this.#loads.on(scope, () => {
        if (!isLoaded()) void scope.end();
      });
      const subscription = new Subscription(scope, stream, filter);
      this.#file(subscription, filter[this.topic]);
      await begin(subscription, isAfterReset);
      await subscription.follow();
    }
  }

  /** For a view without cursors, where each connection starts with the whole list. */
  serveList(stream: EventStream, filter: Filter, list: () => Iterable<object>): Promise<void> {
    return this.serve(stream, filter, async (_subscription, isAfterReset) => {
      const items = list();
      if (isAfterReset) await stream.send([frame('reset', {})]);
      await stream.send(lazily(items, (item) => frame('changed', item)));
      await stream.send([frame('synced', {})]);
    });
  }

  #file(subscription: Subscription, topic: string | undefined): void {
    const peers = this.#byTopic.get(topic) ?? new Set();
    this.#byTopic.set(topic, peers.add(subscription));
    subscription.scope.defer(() => {
      peers.delete(subscription);
      if (peers.size === 0) this.#byTopic.delete(topic);
    });
  }
}
