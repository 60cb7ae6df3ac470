import { kinds, type HealthEvent, type Incident } from '@muster/contracts';
import { causeKey, Dependencies, isUnresolved, serviceKey } from '@muster/domain/incidents';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import type { Explanation } from '@muster/sdk/client/types';
import type { HealthView } from './health.ts';
import { ResourceView } from './resources.ts';

/** Incidents, and what services depend on. */
export class IncidentView extends ResourceView<Incident> {
  readonly dependencies: Dependencies;
  /** Those that are not resolved, by the key of their cause and of each service that they affect. */
  readonly #unresolved: SecondaryIndex<Incident>;

  constructor(store: Store, health: HealthView) {
    super(store, kinds.Incident);
    this.dependencies = health.table.attach(new Dependencies(store.bus.context.clock.now));
    store.table(kinds.ServicePolicy).attach(this.dependencies.policies);
    this.#unresolved = this.table.index((incident) => {
      const { cause, affected } = incident.status;
      return isUnresolved(incident)
        ? [causeKey(cause), ...affected.map(({ namespace, service }) => serviceKey(namespace, service))]
        : [];
    });
  }

  /** Why a workload that is out of traffic may not be at fault itself. `reaches` says whose details the caller may see. */
  rootCauseOf(event: HealthEvent, reaches: (namespace: string) => boolean): Explanation['rootCause'] {
    if (event.routable) return undefined;
    const { namespace, service, agent } = event;
    const keys = [serviceKey(namespace, service), causeKey({ type: 'host', namespace, name: agent, service: '' })];
    const incidents = keys.flatMap((key) => this.#unresolved.values(key));
    const incident = incidents.find(({ status }) => status.state === 'open') ?? incidents[0];
    if (incident && reaches(incident.metadata.namespace)) {
      const { metadata, status } = incident;
      return { summary: status.summary, incident: `${metadata.namespace}/${metadata.name}` };
    }
    const down = this.dependencies.of(event)?.down;
    return down === undefined ? undefined : { summary: `it depends on ${down}, which is down`, incident: '' };
  }
}
