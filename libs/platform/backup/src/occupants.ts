import { allKinds, namespaceOfSubscription, streams, tokens } from '@muster/contracts';
import { MEMBERSHIP_MANAGER } from '@muster/contracts/core';
import { isFromInit } from '@muster/platform/credentials';
import type { Bus } from '@muster/platform/nats';
import { consumersOf, decodeRecord, type StoredRecord } from '@muster/platform/store';
import { patiently, readThrough } from './scan.ts';

/**
 * How much the store holds of each sort. What the services make at their first start does not count, nor does what
 * follows from other records, such as health.
 */
export async function occupantsOf(bus: Bus): Promise<Map<string, number>> {
  const sorts = new Map<string, string | undefined>();
  await readThrough(bus, streams.resources, 'latest', (record) => sorts.set(record.key, sortOf(bus, record)));
  for (const { name } of await patiently(bus, () => consumersOf(bus, streams.health))) {
    if (namespaceOfSubscription(name) !== undefined) sorts.set(name, 'subscription');
  }
  const counts = new Map<string, number>();
  for (const sort of sorts.values()) if (sort !== undefined) counts.set(sort, (counts.get(sort) ?? 0) + 1);
  return counts;
}

function sortOf(bus: Bus, { key, data }: StoredRecord): string | undefined {
  if (!data) return undefined;
  if (key.startsWith(tokens.prefix)) {
    const token = decodeRecord(bus, tokens, key, data);
    return token && isFromInit(token) ? undefined : 'token';
  }
  const kind = allKinds.find(({ prefix }) => key.startsWith(prefix));
  return kind && decodeRecord(bus, kind, key, data)?.status.managedBy === MEMBERSHIP_MANAGER ? undefined : kind?.name;
}
