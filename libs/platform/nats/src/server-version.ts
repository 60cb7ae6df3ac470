import { compareVersions } from '@muster/contracts/core';

/**
 * Before 2.11, the replicas of a cluster can come to differ over a compare-and-set (nats-server#6194). Before 2.15, a
 * lone server syncs its disk for each write of an atomic batch.
 */
export const OLDEST_NATS = '2.15.0';

/** A preview, such as 2.15.0-RC.1, comes before its release. */
export function isSupportedNats(version: string): boolean {
  const [release = '', preview] = version.split('-');
  const order = compareVersions(release, OLDEST_NATS);
  return order > 0 || (order === 0 && preview === undefined);
}
