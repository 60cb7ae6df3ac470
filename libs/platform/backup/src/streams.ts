import { streams, type StreamDefinition } from '@muster/contracts';
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream';

/**
 * What a backup holds, in its order. Health comes first, so that each event's workload is in the file too, or its
 * deletion is. Leases are of no use to a later store.
 */
export const KEPT_STREAMS: readonly StreamDefinition[] = [streams.health, streams.resources];

export const streamNamed = (name: string): StreamDefinition | undefined =>
  KEPT_STREAMS.find((stream) => stream.name === name);

export function ignoreAbsence(error: unknown): undefined {
  const absences: readonly number[] = [JetStreamApiCodes.StreamNotFound, JetStreamApiCodes.ConsumerNotFound];
  if (error instanceof JetStreamApiError && absences.includes(error.code)) return undefined;
  throw error;
}
