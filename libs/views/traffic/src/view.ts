import { healthEvents, type HealthEvent } from '@muster/contracts';
import { foldService, SECOND } from '@muster/contracts/core';
import { InstanceCache } from '@muster/domain/traffic';
import { Bus } from '@muster/platform/nats';
import { Emitter, type CancelTimer, type Context } from '@muster/platform/runtime';
import { Store, type Table } from '@muster/platform/store';
import type { ViewSettings } from './settings.ts';

export interface InstanceChange {
  /** The subject of its events. */
  readonly key: string;
  /** See `serviceKey`. */
  readonly service: string;
  readonly workload: string;
  /** Undefined once it is removed or has left the mesh. */
  readonly current: HealthEvent | undefined;
  readonly previous?: HealthEvent;
}

export const serviceKey = (namespace: string, service: string): string => `${namespace}/${foldService(service)}`;

/**
 * The instances that an output serves, as last known. It stays whole while the bus is down and while the store is
 * read anew. After that, an instance is held as it was until the new store has news of it, or the hold ends.
 */
export class TrafficView {
  /** Fires for each instance, once the view has taken the change in. */
  readonly changes = new Emitter<InstanceChange>();
  /** Fires once, after the changes that make up the first full state. */
  readonly firstSync = new Emitter();
  readonly #events: Table<HealthEvent>;
  /** Stands in for the table from a reset until no instance is held. */
  #cache: InstanceCache | undefined;
  #served = 0;
  #cancelRelease: CancelTimer | undefined;
  #hasSynced = false;
  #isLoaded = false;
  #outOfStepSince: number | undefined;

  /** The store must not have been started yet. */
  constructor(
    readonly store: Store,
    private readonly holdMs: number,
    private readonly serves: (event: HealthEvent) => boolean = () => true,
  ) {
    const { scope, clock, metrics } = store.bus.context;
    this.#outOfStepSince = clock.monotonic();
    scope.defer(() => this.#cancelRelease?.());
    this.#events = store.table(healthEvents);
    this.#events.watch.changes.on(scope, () => this.#followWatch());
    this.#events.attach({
      move: (_key, previous, current) =>
        (this.#served += Number(this.#isServed(current)) - Number(this.#isServed(previous))),
      clear: () => (this.#served = 0),
    });
    this.#events.clearing.on(scope, () => this.#setAside());
    this.#events.changes.on(scope, ({ key, previous, current }) => {
      if (!this.#isLoaded) return;
      if (this.#cache) return this.#useCache((cache) => cache.take(key, current));
      const served = this.#isServed(previous) ? previous : undefined;
      if (this.#isServed(current)) this.#emit(key, current, current, served);
      else if (served) this.#emit(key, served, undefined, served);
    });
    metrics.gauge(scope, 'traffic_age_seconds', 'Time since it was last in step with the store', () =>
      this.#outOfStepSince === undefined ? 0 : (clock.monotonic() - this.#outOfStepSince) / SECOND,
    );
    metrics.gauge(scope, 'traffic_instances', 'Instances that it knows', () => this.#cache?.known.size ?? this.#served);
    metrics.gauge(
      scope,
      'traffic_held_instances',
      'Instances known only from a lost store',
      () => this.#cache?.heldCount ?? 0,
    );
  }

  /** It has read a full state. That stays true, however old the state gets. */
  get hasSynced(): boolean {
    return this.#hasSynced;
  }

  /** By the subject of its events. */
  instance(key: string): HealthEvent | undefined {
    const event = this.#cache ? this.#cache.known.get(key) : this.#events.get(key);
    return this.#isServed(event) ? event : undefined;
  }

  /** The keys to look at, given those that an index of the store's events has found. It knows of none that is held. */
  keysAmong(indexed: Iterable<string>): Iterable<string> {
    return this.#cache?.known.keys() ?? (this.#hasSynced ? indexed : []);
  }

  *instances(): IterableIterator<HealthEvent> {
    if (this.#cache) return yield* this.#cache.known.values();
    if (this.#hasSynced) for (const event of this.#events.values()) if (this.serves(event)) yield event;
  }

  #isServed(event: HealthEvent | undefined): event is HealthEvent {
    return event !== undefined && this.serves(event);
  }

  #emit(key: string, instance: HealthEvent, current?: HealthEvent, previous?: HealthEvent): void {
    const { namespace, service, workload } = instance;
    if (this.changes.isHeard)
      this.changes.emit({ key, service: serviceKey(namespace, service), workload, current, previous });
  }

  #setAside(): void {
    if (this.#cache || !this.#hasSynced) return;
    const cache = new InstanceCache(this.serves, (instance, ...change) => {
      if (this.#cache === cache) this.#emit(healthEvents.keyOf(instance), instance, ...change);
    });
    for (const key of this.#events.keys()) cache.take(key, this.#events.get(key));
    this.#cache = cache;
  }

  #useCache(use: (cache: InstanceCache) => void): void {
    if (this.#cache) use(this.#cache);
    if (this.#cache?.heldCount === 0) this.#cache = undefined;
  }

  #followWatch(): void {
    const { clock, log } = this.store.bus.context;
    const { loaded, synced } = this.#events.watch;
    this.#outOfStepSince = synced ? undefined : (this.#outOfStepSince ?? clock.monotonic());
    if (loaded === this.#isLoaded) return;
    this.#isLoaded = loaded;
    this.#cancelRelease?.();
    if (!loaded) return;

    this.#useCache((cache) => {
      cache.holdAll();
      for (const key of this.#events.keys()) cache.take(key, this.#events.get(key));
      if (cache.heldCount === 0) return;
      log.warn({ instances: cache.heldCount }, 'holding instances that the store has no news of');
      this.#cancelRelease = clock.after(this.holdMs, () => this.#useCache((held) => held.releaseAll()));
    });
    if (this.#hasSynced) return;
    this.#hasSynced = true;
    for (const key of this.changes.isHeard ? this.#events.keys() : []) {
      const event = this.instance(key);
      if (event) this.#emit(key, event, event);
    }
    this.firstSync.emit();
  }
}

/**
 * One mesh's services, for an output, which then starts the view's store. Its one readiness check is `has-synced`:
 * were a lost bus to make it unready, every replica would be taken out of service at once.
 */
export function openTraffic(
  context: Context,
  settings: ViewSettings & Parameters<typeof Bus.forService>[1],
  options?: ConstructorParameters<typeof Store>[1],
): TrafficView {
  const bus = Bus.forService({ ...context, readyWhen: () => undefined }, { ...settings, isReader: true });
  const isInMesh = ({ mesh, service }: HealthEvent): boolean => mesh === settings.mesh && service !== '';
  const store = new Store(bus, { packed: context.sharedHost !== undefined, ...options, keepsTail: false });
  const view = new TrafficView(store, settings.holdInstances, isInMesh);
  context.readyWhen('has-synced', () => (view.hasSynced ? undefined : `${context.name} not synced`));
  return view;
}
