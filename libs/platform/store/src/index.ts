export { compact } from './compact.ts';
export { consume, firstSequenceAt, readRange } from './consume.ts';
export { appendRecord, decodeRecord, readOne, readRecord, writeRecord, type StoredRecord } from './records.ts';
export { applyResource, deleteResource, serveResources, nextVersion, titleOf } from './resources.ts';
export { Store } from './store.ts';
export { EPOCH, openStream, RESTORING, RestoringError, storeError, UnusableStoreError } from './streams.ts';
export { consumersOf, SNAPSHOT_END, SUBSCRIPTION_UID, subscriptionConfig } from './subscriptions.ts';
export type { Change, Follower, Table } from './table.ts';
export { TOMBSTONE_RETENTION_MS, type Watch } from './watch.ts';
