import { HealthEvent, healthSubject, kinds, type Workload } from '@muster/contracts';
import { isSame, isSameService } from '@muster/contracts/core';
import type { Change, Store } from '@muster/platform/store';
import type { HealthView } from './health.ts';
import { ResourceView, type Entry } from './resources.ts';

const NOT_EVALUATED = HealthEvent.create({ state: 'unknown', reason: 'its health has not been judged yet' });

function join(resource: Workload, version: string | undefined, health: HealthEvent | undefined): Entry<Workload> {
  const { metadata, spec, status } = resource;
  const { namespace, name: workload, labels, uid } = metadata;
  // A record with another uid is that of an earlier workload of the same name.
  const { state, routable, reason, mesh, conditions, probing } = health?.uid === uid ? health : NOT_EVALUATED;
  return {
    resource,
    version,
    traits: { namespace, workload, labels, service: spec.service, agent: status.agent, state, mesh },
    joined: { state, routable, reason, mesh, conditions, ...(probing && { probing }) },
  };
}

/** Workloads, each with the status from its health record. */
export class WorkloadView extends ResourceView<Workload> {
  constructor(
    store: Store,
    private readonly health: HealthView,
  ) {
    super(store, kinds.Workload, [health.watch]);
    health.table.changes.on(store.bus.context.scope, (change) => this.#publishHealth(change));
  }

  override entryOf(workload: Workload, version: string | undefined): Entry<Workload> {
    return join(workload, version, this.healthOf(workload));
  }

  healthOf({ metadata: { namespace, name, uid }, spec }: Workload): HealthEvent {
    const event = this.health.table.get(healthSubject(namespace, spec.service, name));
    return event?.uid === uid ? event : { ...NOT_EVALUATED, namespace, workload: name };
  }

  #publishHealth({ previous, current }: Change<HealthEvent>): void {
    const event = current ?? previous;
    if (!event || this.feed.isIdle) return;
    const key = this.kind.key(event.namespace, event.workload);
    const workload = this.table.get(key);
    if (!workload || !isSameService(workload.spec.service, event.service)) return;
    const version = this.table.versionOf(key);
    const [before, after] = [join(workload, version, previous), join(workload, version, current)];
    if (!isSame(before.joined, after.joined)) this.publish(before, after);
  }
}
