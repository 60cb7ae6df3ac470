import { kinds, namesIn, type HealthEvent, type Namespace } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { nodeNameOf, nodeOfAgent, nodeOfInstance, type NodeFacts } from '@muster/domain/consul';
import { Emitter, SecondaryIndex } from '@muster/platform/runtime';
import { decodeRecord, type StoredRecord, type Table } from '@muster/platform/store';
import { NamesAbove } from './names-above.ts';
import type { TrafficView } from './view.ts';

type Place = Readonly<{ namespace: string; name: string }>;

const keyOf = (namespace: string, name: string): string => `${namespace}/${name}`;

const nodeKeyOf = (instance: HealthEvent): string => keyOf(instance.namespace, nodeNameOf(instance));

/** A mesh's nodes, as Consul has them: each agent, and each instance that has no agent. */
export class NodeView {
  /** Fires when an agent comes, goes or moves. Instances have the traffic's `changes`. */
  readonly changes = new Emitter<Place>();
  /** Of the latest record of an agent, in the stream of resources. */
  sequence = 0;
  /** Only a few fields of each, since an agent's record holds all of its claims. */
  readonly #agents = new Map<string, NodeFacts>();
  readonly #namespaces: Table<Namespace>;
  readonly #instances: SecondaryIndex<HealthEvent>;
  readonly #aboveAgents = new NamesAbove();
  readonly #aboveInstances = new NamesAbove();

  /** The traffic's store must not have been started yet. */
  constructor(
    private readonly traffic: TrafficView,
    private readonly mesh: string,
  ) {
    const { store } = traffic;
    const { scope } = store.bus.context;
    this.#instances = new SecondaryIndex(
      (instance) => [nodeKeyOf(instance)],
      (key) => traffic.instance(key),
    );
    traffic.changes.on(scope, ({ key, previous, current }) => {
      this.#instances.move(key, previous, current);
      if (previous && current && nodeNameOf(previous) === nodeNameOf(current)) return;
      if (previous) this.#aboveInstances.count(nodeKeyOf(previous), -1);
      if (current) this.#aboveInstances.count(nodeKeyOf(current), 1);
    });
    this.#namespaces = store.table(kinds.Namespace);
    this.#namespaces.changes.on(scope, ({ key, previous, current }) => {
      if (previous?.status.mesh === current?.status.mesh) return;
      const { name: namespace } = namesIn(key);
      for (const name of this.names(namespace)) this.changes.emit({ namespace, name });
    });
    this.#namespaces.watch.add({
      prefix: kinds.Agent.prefix,
      take: (record) => this.#take(record),
      clear: () => {
        this.#agents.clear();
        this.#aboveAgents.clear();
      },
    });
  }

  /** `get` gives nothing for those that are outside the mesh. */
  names(namespace: string): Set<string> {
    const prefix = keyOf(namespace, '');
    const keys = [...this.#agents.keys(), ...this.#instances.terms()].filter((key) => key.startsWith(prefix));
    return new Set(keys.map((key) => key.slice(prefix.length)));
  }

  get(namespace: string, name: string): NodeFacts | undefined {
    const key = keyOf(namespace, name);
    const first = this.traffic.instance([...this.#instances.keys(key)].sort()[0] ?? '');
    if (first) return this.of(first);
    return this.#isInMesh(namespace) ? this.#agents.get(key) : undefined;
  }

  /** Whether a node's name ends in a dot and `name`. With an empty one, whether the namespace has any node. */
  hasBelow(namespace: string, name: string): boolean {
    const key = keyOf(namespace, name);
    return this.#aboveInstances.has(key) || (this.#aboveAgents.has(key) && this.#isInMesh(namespace));
  }

  of(instance: HealthEvent): NodeFacts {
    return nodeOfInstance(instance, this.#agents.get(keyOf(instance.namespace, instance.agent)));
  }

  instancesOn(namespace: string, name: string): HealthEvent[] {
    return this.#instances.values(keyOf(namespace, name));
  }

  #isInMesh(namespace: string): boolean {
    return this.#namespaces.get(kinds.Namespace.key('', namespace))?.status.mesh === this.mesh;
  }

  #take({ key, sequence, data }: StoredRecord): void {
    const place = namesIn(key);
    const agent = data && decodeRecord(this.traffic.store.bus, kinds.Agent, key, data);
    const [id, node] = [keyOf(place.namespace, place.name), agent && nodeOfAgent(agent)];
    this.sequence = sequence;
    if (isSame(node, this.#agents.get(id))) return;
    this.#aboveAgents.count(id, Number(!!node) - Number(this.#agents.has(id)));
    if (node) this.#agents.set(id, node);
    else this.#agents.delete(id);
    this.changes.emit(place);
  }
}
