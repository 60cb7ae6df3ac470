import type { ServiceHealth } from '@muster/contracts';
import { serviceKey, serviceOf } from '@muster/domain/incidents';
import type { Term } from '@muster/platform/election';
import type { Sample } from '@muster/platform/runtime';
import type { View } from './view.ts';

const SERVICE = ['namespace', 'service'];

/** Each service's instances, and the open incidents, as metrics. */
export function reportServices({ scope, metrics }: Term, view: View): void {
  function perService(name: string, help: string, valueOf: (totals: ServiceHealth) => number): void {
    metrics.gauges(scope, name, help, SERVICE, () =>
      [...view.totals.values()].map((totals) => [
        { namespace: totals.namespace, service: totals.service },
        valueOf(totals),
      ]),
    );
  }
  perService('service_serving', "A service's instances that get traffic", ({ serving }) => serving);
  perService('service_up', '1 while a service has its minHealthy', ({ namespace, service, routable, total }) =>
    Number(routable >= view.graph().needed(serviceKey(namespace, service), total)),
  );
  metrics.gauges(scope, 'service_instances', "A service's instances, by state", [...SERVICE, 'state'], () =>
    [...view.totals.values()].flatMap(({ namespace, service, states }) =>
      Object.entries(states).map(([state, instances]): Sample => [{ namespace, service, state }, instances]),
    ),
  );
  metrics.gauges(scope, 'service_objective_ratio', 'The share of the time that a service should be up', SERVICE, () =>
    [...view.graph().policies.values()]
      .filter(({ spec }) => spec.objective !== '')
      .map((policy) => [
        { namespace: policy.metadata.namespace, service: serviceOf(policy) },
        parseFloat(policy.spec.objective) / 100,
      ]),
  );
  metrics.gauges(scope, 'incidents_open', 'Incidents that are not resolved', ['severity', 'silenced'], () => {
    const open = view.unresolved().map(({ status }) => `${status.severity} ${status.silencedBy !== ''}`);
    return ['critical', 'warning'].flatMap((severity) =>
      ['false', 'true'].map((silenced): Sample => [
        { severity, silenced },
        open.filter((each) => each === `${severity} ${silenced}`).length,
      ]),
    );
  });
}
