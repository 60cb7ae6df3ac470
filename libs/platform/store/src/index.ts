export { isAckSubject, parseAckSubject } from './ack-subject.ts';
export { compact, purgeEnded } from './compact.ts';
export { consume } from './consume.ts';
export { readJournal, readJournalEnd } from './journal/batch.ts';
export { JournalWriter } from './journal/writer.ts';
export { readLatest, readRange, selectRange } from './range.ts';
export {
  appendRecord,
  appendRecords,
  LARGEST_ATOMIC_BATCH,
  decodeRecord,
  readOne,
  readRecord,
  writeRecord,
  type StoredRecord,
} from './records.ts';
export { applyResource, deleteResource, serveResources, nextVersion, titleOf } from './resources.ts';
export { firstSequenceAt } from './since.ts';
export { Store } from './store.ts';
export {
  editMetadata,
  EPOCH,
  FORMAT,
  isReadableFormat,
  openStream,
  RESTORING,
  RestoringError,
  storeError,
  StoreFullError,
  streamInfo,
  UnusableStoreError,
} from './streams.ts';
export {
  consumersOf,
  SNAPSHOT_END,
  SUBSCRIPTION_LAPSED,
  SUBSCRIPTION_UID,
  subscriptionConfig,
} from './subscriptions.ts';
export type { Change, Follower, Table } from './table.ts';
export { transact, type Update } from './transaction.ts';
export { Retention, trimHistories } from './trim.ts';
export { unreadRemovals } from './unread.ts';
export { UrgentRecord } from './urgent-record.ts';
export { TOMBSTONE_RETENTION_MS, type Watch } from './watch.ts';
