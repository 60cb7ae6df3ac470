import {
  allKinds,
  auditLog,
  coverage,
  exportProblems,
  healthEvents,
  refusedEvents,
  repairBrake,
  serviceTotals,
  streams,
  tokens,
  uptimes,
  watchedAgents,
  webhookProgress,
} from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { openStream, readRange } from '@muster/platform/store';
import { testContext } from '@muster/testing';

export const COLLECTIONS = [
  ...allKinds,
  healthEvents,
  serviceTotals,
  repairBrake,
  tokens,
  exportProblems,
  watchedAgents,
  webhookProgress,
  refusedEvents,
  uptimes,
  coverage,
  auditLog,
];

export async function busOf(natsUrl, { credentials = undefined, replicas = 1 } = {}) {
  const context = testContext(credentials?.user);
  const bus = Bus.forService(context, { natsUrl, credentials, replicas });
  await bus.whenConnected(context.scope.signal);
  return bus;
}

/** Every record of the streams that a backup holds, oldest first, without what a restore changes. */
export async function recordsIn(bus) {
  const records = [];
  for (const stream of [streams.health, streams.resources]) {
    await openStream(bus, stream);
    const all = await readRange(bus, { stream, filters: stream.subjects, from: 1, limit: Infinity });
    records.push(...all.map(({ key, data }) => ({ key, data: data && Buffer.from(data).toString('base64') })));
  }
  return records;
}

/** The last record of each key, decoded. A deleted one is null. */
export function latestOf(records) {
  const decode = (key, data) =>
    COLLECTIONS.find(({ prefix }) => key.startsWith(prefix)).codec.decode(Buffer.from(data, 'base64'));
  return Object.fromEntries(records.map(({ key, data }) => [key, data === undefined ? null : decode(key, data)]));
}
