import { healthEvents, healthSubject, kinds, type HealthEvent } from '@muster/contracts';
import { formatTime, SECOND } from '@muster/contracts/core';
import { reportingClusters, type Caller } from '@muster/domain/model';
import { isRetired, Leaders } from '@muster/platform/election';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import type { Staleness } from '@muster/sdk/client/types';
import { bearsOnHealth, evaluateLeadership, partsOf, staleSince } from '../explain/staleness.ts';

/** Services that start together get this long to lead. */
const FIRST_LEAD_MS = 5 * SECOND;

/** What an answer is about. An empty part means all. */
export type Subject = Readonly<{ caller: Caller; namespace: string; workload: string }>;

/** Which services' work is out of date, by their leases. */
export class StalenessView {
  readonly #leaders: Leaders;
  /** Health events by the cluster that reports for them, and by `CLUSTER/NAMESPACE`. */
  readonly #bridged: SecondaryIndex<HealthEvent>;
  #syncLostAt: number | undefined;

  constructor(private readonly store: Store) {
    const { scope, clock } = store.bus.context;
    // On the clock by which leases are renewed.
    this.#leaders = new Leaders(store.bus, scope.child(store.bus.scope.clock), bearsOnHealth);
    this.#bridged = store
      .table(healthEvents)
      .index((event) => reportingClusters(event).flatMap((cluster) => [cluster, `${cluster}/${event.namespace}`]));
    store.changes.on(scope, () => (this.#syncLostAt = store.synced ? undefined : (this.#syncLostAt ?? clock.now())));
  }

  of(subject: Subject): Staleness[] {
    if (this.#syncLostAt !== undefined)
      return [staleSince('gateway', formatTime(this.#syncLostAt), 'is not in step with the store')];
    const lapsed = [...this.#leaders.all].flatMap(([name, seen]) => {
      const { service, cluster } = partsOf(name);
      const reports = service === 'kube-bridge' && this.#bridged.keys(cluster).size > 0;
      const matters = reports
        ? this.#reportsFor(cluster, subject)
        : cluster === '' || (!isRetired(seen) && (service !== 'kube-bridge' || subject.workload === ''));
      return (matters ? evaluateLeadership(name, seen) : undefined) ?? [];
    });
    return [...this.#neverLed(), ...lapsed];
  }

  /** A restored store has a service's records, and no lease. */
  #neverLed(): Staleness[] {
    const { all, watchedMs, keptSince } = this.#leaders;
    const records = {
      'health-aggregation': this.store.table(healthEvents),
      remediation: this.store.table(kinds.Remediation),
    };
    return Object.entries(records)
      .filter(([service, { size }]) => size > 0 && watchedMs >= FIRST_LEAD_MS && !all.has(service))
      .map(([service]) => staleSince(service, formatTime(keptSince)));
  }

  #reportsFor(cluster: string, { caller, namespace, workload }: Subject): boolean {
    if (workload !== '') {
      const service = this.store.table(kinds.Workload).get(kinds.Workload.key(namespace, workload))?.spec.service ?? '';
      return this.#bridged.keys(cluster).has(healthSubject(namespace, service, workload));
    }
    const namespaces = namespace === '' ? caller.namespaces : [namespace];
    return namespaces.length === 0 || namespaces.some((each) => this.#bridged.keys(`${cluster}/${each}`).size > 0);
  }
}
