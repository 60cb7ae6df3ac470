import type { Table } from '@muster/bus';
import { healthSubject, type HealthEvent, type Workload } from '@muster/contracts';

/** The workload's latest event. One of an earlier workload with the same name does not count. */
export function eventOf(events: Table<HealthEvent>, { metadata, spec }: Workload): HealthEvent | undefined {
  const event = events.get(healthSubject(metadata.namespace, spec.service, metadata.name));
  return event?.uid === metadata.uid ? event : undefined;
}
