import type { Kind, Resource } from '@muster/contracts';
import { compareText, MusterError } from '@muster/contracts/core';
import { presentResource } from '@muster/domain/manifests';
import type { SecondaryIndex } from '@muster/platform/runtime';
import { titleOf, type Store, type Table, type Watch } from '@muster/platform/store';
import { matches, type Filter, type Traits } from '../filters.ts';
import { Broadcaster } from '../streams/broadcaster.ts';
import { frame } from '../streams/event-stream.ts';
import { Finder } from './finder.ts';
import { Query } from './query.ts';

/** A resource at one moment, with all that is needed to filter and show it later. */
export interface Entry<T> {
  readonly resource: T;
  readonly version: string | undefined;
  readonly traits: Traits;
  /** Parts of its status that are stored elsewhere. */
  readonly joined?: object;
}

/** The resources of one kind. */
export class ResourceView<T extends Resource = Resource> {
  readonly table: Table<T>;
  readonly feed: Broadcaster;
  readonly #byNamespace: SecondaryIndex<T>;
  readonly #finder: Finder<T>;
  #updates = 0;

  constructor(
    private readonly store: Store,
    readonly kind: Kind<T>,
    joinedWatches: readonly Watch[] = [],
  ) {
    const { scope } = store.bus.context;
    this.table = store.table(kind);
    this.feed = new Broadcaster(scope, [this.table.watch, ...joinedWatches]);
    this.#byNamespace = this.table.index(({ metadata }) => [metadata.namespace]);
    // A workload's state and mesh change without its record.
    this.#finder = new Finder(this.table, (resource) => this.entryOf(resource, undefined).traits, ['state', 'mesh']);
    this.table.changes.on(scope, ({ key, previous, current }) => {
      if (this.feed.isIdle) return;
      const version = this.table.versionOf(key);
      this.publish(previous && this.entryOf(previous, version), current && this.entryOf(current, version));
    });
  }

  entryOf(resource: T, version: string | undefined): Entry<T> {
    const { namespace, name, labels } = resource.metadata;
    // A Namespace is seen by whoever may see what is in it.
    return { resource, version, traits: { namespace: namespace || name, labels } };
  }

  /** Throws if there is none. */
  get(namespace: string, name: string): Entry<T> {
    const resource = this.table.get(this.kind.key(namespace, name));
    if (!resource) throw new MusterError('not-found', `there is no ${titleOf(this.kind, namespace, name)}`);
    return this.#stored(resource);
  }

  list(filter: Filter): Query<T, Entry<T>> {
    const { namespace, service, workload, agent, labelSelector } = filter;
    const isWholeNamespace = namespace !== undefined && (service ?? workload ?? agent ?? labelSelector) === undefined;
    return new Query(
      this.store,
      this.table,
      isWholeNamespace ? this.#byNamespace.keys(namespace) : this.#finder.candidates(filter),
      (resource) => {
        const entry = this.#stored(resource);
        return matches(filter, entry.traits) ? entry : undefined;
      },
      ({ resource: { metadata: a } }, { resource: { metadata: b } }) =>
        compareText(a.namespace, b.namespace) || compareText(a.name, b.name),
    );
  }

  present({ resource, version, joined }: Entry<T>): object {
    const shown = presentResource(this.kind, resource);
    const metadata = { ...shown.metadata, resourceVersion: version };
    return { ...shown, metadata, status: { ...joined, ...shown.status } };
  }

  /** For when a part of its status that is stored elsewhere has changed. */
  protected republish(resource: T | undefined): void {
    const entry = resource && this.#stored(resource);
    this.publish(entry, entry);
  }

  /** As in Kubernetes, what leaves a client's filter is deleted as far as that client can tell. */
  protected publish(previous: Entry<T> | undefined, current: Entry<T> | undefined): void {
    const latest = current ?? previous;
    if (!latest) return;
    let changed: Buffer | undefined;
    let deleted: Buffer | undefined;
    this.feed.publish(latest.traits, previous?.traits, {
      sequence: ++this.#updates,
      frameFor: (filter) => {
        if (current && matches(filter, current.traits)) return (changed ??= frame('changed', this.present(latest)));
        if (previous && matches(filter, previous.traits)) return (deleted ??= frame('deleted', this.present(latest)));
        return undefined;
      },
    });
  }

  #stored(resource: T): Entry<T> {
    return this.entryOf(resource, this.table.versionOf(this.kind.keyOf(resource)));
  }
}
