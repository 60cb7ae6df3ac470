import { BRAKE_SUBJECT, kinds, repairBrake, type HealthEvent } from '@muster/contracts';
import { Dependencies, serviceKey } from '@muster/domain/incidents';
import { TargetIndex } from '@muster/domain/remediation';
import { UrgentRecord, type Store } from '@muster/platform/store';
import { WatchedNamespaces } from './watched-namespaces.ts';

/** What remediation reads from the store. A workload's health event says all that it needs to know of it. */
export type View = Readonly<ReturnType<typeof openView>>;

export function openView(store: Store) {
  const policies = store.table(kinds.RemediationPolicy);
  const repairs = store.table(kinds.Remediation);
  const watched = new WatchedNamespaces(store);
  const { events } = watched;
  const byWorkload = repairs.index(({ metadata, spec }) => [`${metadata.namespace}/${spec.workload}`]);
  const dependencies = events.attach(new Dependencies(store.bus.context.clock.now));
  store.table(kinds.ServicePolicy).attach(dependencies.policies);
  return {
    dependencies,
    eventsByService: events.index(({ namespace, service }) => [serviceKey(namespace, service)]),
    policies,
    policiesByNamespace: policies.index(({ metadata }) => [metadata.namespace]),
    repairs,
    webhooks: store.table(kinds.Webhook),
    brake: new UrgentRecord(store.bus, store.table(repairBrake), BRAKE_SUBJECT),
    watched,
    events,
    targets: events.attach(new TargetIndex((event: HealthEvent) => event)),
    repairsOf: (namespace: string, workload: string) => byWorkload.values(`${namespace}/${workload}`),
  };
}
