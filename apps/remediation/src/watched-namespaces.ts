import { healthEvents, kinds, namesIn, type HealthEvent } from '@muster/contracts';
import { Emitter, WorkQueue } from '@muster/platform/runtime';
import { readLatest, type Store, type Table } from '@muster/platform/store';

const READS_AT_ONCE = 4;

const { length: START } = healthEvents.prefix;
/** It is asked of every event, for which `namesIn` would take five times as long. */
const namespaceOfEvent = (key: string): string => key.slice(START, key.indexOf('.', START));

/** The health of the namespaces that have had a policy, or a service's dependency, since this process began. Nothing is kept of the others, and health is not followed until there is one. */
export class WatchedNamespaces {
  readonly events: Table<HealthEvent>;
  /** Fires with a namespace whose earlier events have been read. */
  readonly completions = new Emitter<string>();
  readonly #wanted = new Set<string>();
  readonly #dependedOn = new Set<string>();
  /** Those of them that the watch has passed over events of, or has yet to load. */
  readonly #partial = new Set<string>();

  constructor(private readonly store: Store) {
    const { context } = store.bus;
    this.events = store.table(healthEvents, (key) => this.#wanted.has(namespaceOfEvent(key)));
    const reads = new WorkQueue(context, 'namespaces', (namespace) => this.#complete(namespace), READS_AT_ONCE);
    const { watch } = this.events;
    const follow = store.onDemand(watch);
    const want = (namespace: string): void => {
      if (this.#wanted.has(namespace)) return;
      this.#wanted.add(namespace);
      follow();
      if (watch.position === 0 && !store.synced) return;
      this.#partial.add(namespace);
      reads.add(namespace);
    };
    store.table(kinds.RemediationPolicy).changes.on(context.scope, ({ key }) => want(namesIn(key).namespace));
    store.table(kinds.ServicePolicy).changes.on(context.scope, ({ current }) => {
      for (const reference of current?.spec.dependsOn ?? []) {
        const namespace = reference.includes('/') ? reference.slice(0, reference.indexOf('/')) : undefined;
        if (namespace === undefined) continue;
        this.#dependedOn.add(namespace);
        want(namespace);
      }
    });
    watch.changes.on(context.scope, () => {
      for (const namespace of this.#partial) reads.add(namespace);
    });
  }

  /** Until it is, a policy would take the workloads that are missing for gone. */
  isWhole(namespace: string): boolean {
    return this.#wanted.has(namespace) && ![namespace, ...this.#dependedOn].some((each) => this.#partial.has(each));
  }

  /** The watch goes on beside this, and the table keeps the later of two records. */
  async #complete(namespace: string): Promise<void> {
    const { bus } = this.store;
    const { watch } = this.events;
    if (!watch.synced || !this.#partial.has(namespace)) return;
    const { epoch, journal } = watch;
    const prefix = `${healthEvents.prefix}${namespace}.`;
    const recent = journal?.tail.records().filter(({ key }) => key.startsWith(prefix)) ?? [];
    for (const record of recent) this.events.take(record);
    for await (const record of readLatest(bus, healthEvents.stream, `${prefix}>`)) {
      // The store that the watch has come back to is another.
      if (watch.epoch !== epoch) return;
      this.events.take(record);
    }
    if (watch.epoch !== epoch) return;
    this.#partial.delete(namespace);
    for (const each of this.#dependedOn.has(namespace) ? this.#wanted : [namespace]) this.completions.emit(each);
  }
}
