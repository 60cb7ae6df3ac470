/** Earlier servers can lose a stream in a crash, and do not sync the Raft log. */
export const OLDEST_SERVER = '2.10.23';
/**
 * In earlier clusters each replica evaluates a compare-and-set for itself. One that has caught up past records which were
 * dropped from the history meanwhile refuses what the others store, and differs from them for good (nats-server#6194).
 */
export const OLDEST_CLUSTER = '2.11.0';
/** Atomic batches came with 2.12, but at first saved a lone server no syncs. */
export const OLDEST_BATCHER = '2.15.0';

export const isOlder = (version: string, than: string): boolean =>
  version.localeCompare(than, 'en', { numeric: true }) < 0;
