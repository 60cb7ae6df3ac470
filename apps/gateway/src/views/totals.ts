import { serviceSubject, serviceTotals, type ServiceHealth } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import type { Change, Store, Table } from '@muster/platform/store';
import { matches, type Filter, type Traits } from '../filters.ts';
import { Broadcaster } from '../streams/broadcaster.ts';
import { frame } from '../streams/event-stream.ts';
import { Finder } from './finder.ts';

const traitsOf = ({ namespace, service }: ServiceHealth): Traits => ({ namespace, service, labels: {} });

const selects = (filter: Filter, totals: ServiceHealth): boolean => matches(filter, traitsOf(totals));

/** Each service's totals by state. */
export class TotalsView {
  readonly feed: Broadcaster;
  readonly #table: Table<ServiceHealth>;
  readonly #finder: Finder<ServiceHealth>;

  constructor(store: Store) {
    const { scope } = store.bus.context;
    this.#table = store.table(serviceTotals);
    this.#finder = new Finder(this.#table, traitsOf);
    this.feed = new Broadcaster(scope, [this.#table.watch]);
    this.#table.changes.on(scope, (change) => this.#publish(change));
  }

  get(namespace: string, service: string): ServiceHealth | undefined {
    return this.#table.get(serviceSubject(namespace, service));
  }

  list(filter: Filter): ServiceHealth[] {
    return [...this.#finder.candidates(filter)]
      .flatMap((key) => this.#table.get(key) ?? [])
      .filter((totals) => selects(filter, totals))
      .sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.service, b.service));
  }

  #publish({ sequence, current, final }: Change<ServiceHealth>): void {
    const totals = current ?? final;
    if (!totals) return;
    let bytes: Buffer | undefined;
    this.feed.publish(traitsOf(totals), undefined, {
      sequence,
      frameFor: (filter) =>
        selects(filter, totals) ? (bytes ??= frame(current ? 'changed' : 'deleted', totals)) : undefined,
    });
  }
}
