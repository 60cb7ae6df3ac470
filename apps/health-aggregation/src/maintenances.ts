import { kinds, namesIn, type Maintenance, type Workload } from '@muster/contracts';
import { endOf, expiryOf, selects, withMaintenanceStatus } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';
import { Emitter, WorkQueue } from '@muster/platform/runtime';
import type { View } from './view.ts';

const MERGE_MS = 100;

/** Knows which workloads each maintenance covers, ends it on time, and keeps its status. */
export class Maintenances {
  /** Fires with a workload that a maintenance has begun or ceased to cover, or covers on other terms. */
  readonly changes = new Emitter<Workload>();
  /** By namespace, then by the key of a maintenance in force: the keys of its workloads. */
  readonly #covered = new Map<string, Map<string, Set<string>>>();
  readonly #queue: WorkQueue;

  constructor(
    private readonly term: Term,
    private readonly view: View,
  ) {
    this.#queue = new WorkQueue(term, 'maintenances', (key) => this.#reconcile(key));
    view.maintenances.changes.on(term.scope, ({ key, previous, current }) => {
      if (previous?.metadata.generation !== current?.metadata.generation) this.#select(key);
    });
    view.workloads.changes.on(term.scope, ({ key, current }) => this.#place(key, current));
    for (const key of view.maintenances.keys()) this.#select(key);
  }

  /** Of several, the one whose name comes first, so that every leader gives the same reason. */
  over(workload: Workload): Maintenance | undefined {
    const inForce = this.#covered.get(workload.metadata.namespace);
    if (!inForce) return undefined;
    const workloadKey = kinds.Workload.keyOf(workload);
    const [first] = [...inForce.keys()].filter((key) => inForce.get(key)?.has(workloadKey)).sort();
    return first === undefined ? undefined : this.view.maintenances.get(first);
  }

  #select(key: string): void {
    const { namespace } = namesIn(key);
    const { maintenances, workloads, workloadsByNamespace } = this.view;
    const maintenance = maintenances.get(key);
    const inForce = this.#covered.get(namespace) ?? new Map<string, Set<string>>();
    const before = inForce.get(key) ?? [];
    inForce.delete(key);
    if (maintenance && this.term.clock.now() < endOf(maintenance)) {
      const selected = workloadsByNamespace.values(namespace).filter((workload) => selects(maintenance, workload));
      inForce.set(key, new Set(selected.map((workload) => kinds.Workload.keyOf(workload))));
    }
    if (inForce.size > 0) this.#covered.set(namespace, inForce);
    else this.#covered.delete(namespace);

    for (const workloadKey of [...before, ...(inForce.get(key) ?? [])]) {
      const workload = workloads.get(workloadKey);
      if (workload) this.changes.emit(workload);
    }
    this.#queue.add(key);
  }

  #place(workloadKey: string, workload: Workload | undefined): void {
    for (const [key, covered] of this.#covered.get(namesIn(workloadKey).namespace) ?? []) {
      const maintenance = this.view.maintenances.get(key);
      const isSelected = maintenance !== undefined && workload !== undefined && selects(maintenance, workload);
      if (isSelected === covered.has(workloadKey)) continue;
      if (isSelected) covered.add(workloadKey);
      else covered.delete(workloadKey);
      this.#queue.addSoon(key, MERGE_MS);
    }
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const now = this.term.clock.now();
    const covered = (): Set<string> | undefined => this.#covered.get(namesIn(key).namespace)?.get(key);
    const maintenance = await this.view.maintenances.update(key, (current) =>
      current && now < expiryOf(current) ? withMaintenanceStatus(current, covered()?.size ?? 0, now) : undefined,
    );
    if (!maintenance) return undefined;
    const end = endOf(maintenance);
    if (now >= end && covered()) this.#select(key);
    const wakeAt = now < end ? end : expiryOf(maintenance);
    return wakeAt === Infinity ? undefined : wakeAt - this.term.clock.now();
  }
}
