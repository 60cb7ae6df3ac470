import { isSame, MINUTE } from '@muster/contracts/core';
import pLimit from 'p-limit';
import type { ConsulClient } from '../consul/client.ts';
import { heldOf, type Check, type HealthEntry, type Held, type Node, type StoredService } from './entries.ts';

/** An audit leaves most connections to the writes. */
const READS_AT_ONCE = 4;
/** However large the catalog, audits take no more than this share of the time. */
const AUDIT_SHARE = 1 / 10;

/** A query with a small answer, whose index covers all services. */
export const SERVICES_PROBE = 'catalog/services?node-meta=synthetic-node:none';

export const pauseAfterAudit = (tookMs: number, interval: number): number => Math.max(interval, tookMs / AUDIT_SHARE);

/** One node as it is in Consul. */
export interface HeldNode {
  /** Undefined if Consul has no such node. */
  node: Node | undefined;
  readonly instances: Map<string, Held>;
  /** Someone checks the node itself. Only a read of this node alone tells. */
  readonly hasChecks?: boolean;
}

const absent = (): HeldNode => ({ node: undefined, instances: new Map() });

/**
 * What is known of the nodes that no agent stands for; the bridge looks at no others. It may be out of date, so a write
 * is guarded or follows a `read`.
 */
export class CatalogCache {
  #nodes = new Map<string, HeldNode>();
  readonly #invalid = new Set<string>();
  #auditedAt: string | undefined;

  /** `onNames` gets, after each reading of the catalog, the namespace of each service's oldest instance from Muster. */
  constructor(
    private readonly client: ConsulClient,
    private readonly onNames: (namespaces: ReadonlyMap<string, string>) => void,
  ) {}

  get isLoaded(): boolean {
    return this.#auditedAt !== undefined;
  }

  /** Undefined if it must be read. */
  get(name: string): HeldNode | undefined {
    return this.#invalid.has(name) ? undefined : (this.#nodes.get(name) ?? absent());
  }

  set(name: string, held: HeldNode): void {
    if (held.node) this.#nodes.set(name, held);
    else this.#nodes.delete(name);
  }

  invalidate(name: string): void {
    this.#invalid.add(name);
  }

  async read(name: string): Promise<HeldNode> {
    this.#invalid.delete(name);
    const path = `node/${encodeURIComponent(name)}`;
    const [entry, checks] = await Promise.all([
      this.client.get<{ Node: Node; Services: Record<string, StoredService> } | null>(`catalog/${path}`),
      this.client.get<Check[]>(`health/${path}`),
    ]);
    const instances = new Map(Object.values(entry?.Services ?? {}).map((each) => [each.ID, heldOf(each, checks)]));
    const held = { node: entry?.Node, instances, hasChecks: checks.some(({ ServiceID }) => ServiceID === '') };
    this.set(name, held);
    return held;
  }

  /** The nodes that are not as they were thought to be. It reads the catalog only if that has changed. */
  async audit(): Promise<string[]> {
    // The second has a small answer too, and its index covers all nodes and checks.
    const probes = [SERVICES_PROBE, 'health/state/warning'];
    const answers = Promise.all(probes.map((path) => this.client.indexOf(path)));
    // The Consul that answers after a failure may be a new one, whose indexes happen to be the same.
    answers.catch(() => (this.#auditedAt &&= 'unknown'));
    const indexes = (await answers).join();
    if (indexes === this.#auditedAt) return [];
    const snapshot = await this.#snapshot();
    const names = new Set([...this.#nodes.keys(), ...this.#invalid, ...snapshot.keys()]);
    const differing = [...names].filter((name) => !agree(this.get(name), snapshot.get(name) ?? absent()));
    // Once writes have begun, a snapshot may be older than what it differs from.
    if (this.isLoaded) for (const name of differing) this.invalidate(name);
    else this.#nodes = snapshot;
    this.#auditedAt = indexes;
    return differing;
  }

  async #snapshot(): Promise<Map<string, HeldNode>> {
    const list = <T>(path: string): Promise<T> => this.client.get<T>(`${path}?node-meta=synthetic-node:true`, MINUTE);
    const nodes = await list<Node[]>('catalog/nodes');
    const snapshot = new Map(nodes.map((node) => [node.Node, { ...absent(), node }]));
    const namespaces = new Map<string, string>();
    await pLimit(READS_AT_ONCE).map(Object.keys(await list<object>('catalog/services')), async (name) => {
      const entries = await list<HealthEntry[]>(`health/service/${encodeURIComponent(name)}`);
      for (const { Node, Service, Checks } of entries.sort((a, b) => b.Service.CreateIndex - a.Service.CreateIndex)) {
        snapshot.get(Node.Node)?.instances.set(Service.ID, heldOf(Service, Checks));
        const namespace = Service.Meta?.['muster-namespace'];
        if (namespace !== undefined) namespaces.set(name, namespace);
      }
    });
    this.onNames(namespaces);
    return snapshot;
  }
}

const agree = (known: HeldNode | undefined, seen: HeldNode): boolean =>
  known?.instances.size === seen.instances.size &&
  known.node?.Node === seen.node?.Node &&
  [...seen.instances].every(([id, held]) => isSame(known.instances.get(id), held));
