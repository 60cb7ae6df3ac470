import { SECOND } from '@muster/contracts/core';
import type { NatsConnection } from '@nats-io/transport-node';

const ANSWER_MS = 5 * SECOND;
/** Nothing says how many servers will answer, so a cluster gets this long. */
const GATHER_MS = 2 * SECOND;

/** The part of NATS's CONNZ and JSZ reports that is read. */
interface Report {
  readonly server: { readonly name: string; readonly ver: string };
  readonly data?: {
    readonly connections?: readonly { readonly name?: string }[];
    readonly config?: { readonly sync_always?: boolean; readonly max_storage?: number };
  };
}

/** One from each server, and none if this user may not ask. */
export async function gatherReports(connection: NatsConnection, subject: string, query: object): Promise<Report[]> {
  const limits = connection.info?.cluster
    ? { strategy: 'timer' as const, maxWait: GATHER_MS }
    : { strategy: 'count' as const, maxMessages: 1, maxWait: ANSWER_MS };
  const reports: Report[] = [];
  try {
    for await (const reply of await connection.requestMany(subject, JSON.stringify(query), limits)) {
      reports.push(reply.json());
    }
  } catch {
    // NATS has said that nobody answers, or that the subject is closed to this user.
  }
  return reports;
}
