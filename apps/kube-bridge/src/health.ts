import { apiCalls, healthSubject, SetCheck, type Draft, type HealthEvent, type Workload } from '@muster/contracts';
import { hasCode } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { call } from '@muster/platform/nats';
import type { Table } from '@muster/platform/store';

/** The workload's latest event. One of an earlier workload with the same name does not count. */
export function eventOf(events: Table<HealthEvent>, { metadata, spec }: Workload): HealthEvent | undefined {
  const event = events.get(healthSubject(metadata.namespace, spec.service, metadata.name));
  return event?.uid === metadata.uid ? event : undefined;
}

/** That the workload has just gone is no failure. */
export async function setCheck({ bus }: Term, request: Draft<SetCheck>): Promise<void> {
  await call(bus, apiCalls.setCheck, SetCheck.create(request)).catch((error: unknown) => {
    if (!hasCode(error, 'not-found')) throw error;
  });
}
