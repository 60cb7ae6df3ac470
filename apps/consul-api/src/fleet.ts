import { healthEvents, serviceSubject, serviceTotals, type HealthEvent, type ServiceHealth } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';
import { nodeNameOf } from '@muster/domain/consul';
import type { Catalog, Query } from '@muster/domain/consul/api';
import { TrafficCount, trafficRoleOf } from '@muster/domain/traffic';
import { Emitter } from '@muster/platform/runtime';
import type { Change, Table, Watch } from '@muster/platform/store';
import { NodeView, serviceKey, type InstanceChange, type TrafficView } from '@muster/views/traffic';

/** One part of the answers. */
export type Part = Readonly<{ namespace: string; by: Query['by']; name: string }>;

interface Service {
  /** The subjects of its instances' events. */
  readonly keys: Set<string>;
  readonly count: TrafficCount;
}

/** The mesh by service and by node, and the index of each answer. */
export class Fleet {
  /** Fires with each part that may have changed. */
  readonly changes = new Emitter<Part>();
  readonly watch: Watch;
  readonly #nodes: NodeView;
  readonly #events: Table<HealthEvent>;
  readonly #totals: Table<ServiceHealth>;
  readonly #services = new Map<string, Service>();
  /** By service: the sequence of its latest event, be that a removal. */
  readonly #sequences = new Map<string, number>();

  constructor(
    private readonly traffic: TrafficView,
    private readonly settings: Pick<Catalog, 'mesh' | 'datacenter'>,
  ) {
    const { store } = traffic;
    const { scope } = store.bus.context;
    this.#events = store.table(healthEvents);
    this.#totals = store.table(serviceTotals);
    this.watch = this.#events.watch;
    this.#events.changes.on(scope, (change) => this.#noteSequence(change));
    this.#events.clearing.on(scope, () => this.#sequences.clear());
    this.#nodes = new NodeView(traffic, settings.mesh);
    traffic.changes.on(scope, (change) => this.#take(change));
    this.#nodes.changes.on(scope, ({ namespace, name }) => {
      this.changes.emit({ namespace, by: 'node', name });
      for (const { service } of this.#nodes.instancesOn(namespace, name))
        this.changes.emit({ namespace, by: 'service', name: foldService(service) });
    });
  }

  catalogOf(namespace: string): Catalog {
    const nodes = this.#nodes;
    return {
      ...this.settings,
      instancesOf: (service) => this.#instancesOf(serviceKey(namespace, service)),
      instancesOn: (node) => nodes.instancesOn(namespace, node),
      node: (name) => nodes.get(namespace, name),
      nodeOf: (instance) => nodes.of(instance),
      getsTraffic: (instance) => {
        const isFailingOpen = this.#services.get(serviceKey(namespace, instance.service))?.count.failingOpen;
        return trafficRoleOf(instance) === (isFailingOpen ? 'fallback' : 'routable');
      },
    };
  }

  namesOf(namespace: string, by: Query['by']): Iterable<string> {
    if (by === 'node') return this.#nodes.names(namespace);
    const prefix = serviceKey(namespace, '');
    return [...this.#services.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  }

  /**
   * It comes from the store alone, so every replica gives the same. A store that is made anew starts its sequences
   * again, so they count from its creation, in microseconds.
   */
  indexOf(namespace: string, { by, name }: Query): number {
    const start = this.watch.createdAt * 1000;
    if (by === 'node') return start + this.watch.position + this.#nodes.sequence;
    const service = serviceKey(namespace, name ?? '');
    if (name === undefined || !this.#services.has(service)) return start + this.watch.position;
    // The store forgets a removal after a day, and the totals that followed it never.
    return (
      start + Math.max(this.#sequences.get(service) ?? 0, this.#totals.sequenceOf(serviceSubject(namespace, name)))
    );
  }

  #instancesOf(service: string): HealthEvent[] {
    return [...(this.#services.get(service)?.keys ?? [])].flatMap((key) => this.traffic.instance(key) ?? []);
  }

  #noteSequence({ sequence, current, final }: Change<HealthEvent>): void {
    const event = current ?? final;
    if (!event) return;
    const service = serviceKey(event.namespace, event.service);
    if (this.watch.loaded && !this.#services.has(service)) this.#sequences.delete(service);
    else this.#sequences.set(service, sequence);
  }

  #take({ key, service: id, previous, current }: InstanceChange): void {
    const instance = current ?? previous;
    if (!instance) return;
    const service = this.#services.get(id) ?? { keys: new Set<string>(), count: new TrafficCount() };
    const { keys, count } = service;
    const wasFailingOpen = count.failingOpen;
    if (previous) count.roles[trafficRoleOf(previous)]--;
    if (current) count.roles[trafficRoleOf(current)]++;
    keys[current ? 'add' : 'delete'](key);
    if (keys.size > 0) this.#services.set(id, service);
    else this.#services.delete(id);

    const { namespace } = instance;
    this.changes.emit({ namespace, by: 'service', name: foldService(instance.service) });
    const touched = [
      instance,
      ...(previous ? [previous] : []),
      ...(count.failingOpen === wasFailingOpen ? [] : this.#instancesOf(id)),
    ];
    for (const name of new Set(touched.map(nodeNameOf))) this.changes.emit({ namespace, by: 'node', name });
  }
}
