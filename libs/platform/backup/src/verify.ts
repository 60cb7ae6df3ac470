import {
  namespaceOfSubscription,
  tokens,
  webhookProgress,
  type BackupHeader,
  type BackupRecord,
  type WebhookProgress,
} from '@muster/contracts';
import { damaged, readBackup } from './file-reader.ts';
import { streamNamed } from './streams.ts';
import { tokenIn, type TokenRecords } from './tokens.ts';

export interface Contents {
  readonly path: string;
  readonly header: BackupHeader;
  readonly checksum: string;
  readonly records: number;
  readonly largestRecordBytes: number;
  readonly tokens: TokenRecords;
  /** The last progress of each, by its key. */
  readonly webhooks: ReadonlyMap<string, WebhookProgress>;
}

/** One that does not decode is restored as it is, and the notifier drops it. */
function progressIn({ data, deleted }: BackupRecord): WebhookProgress | undefined {
  try {
    return deleted ? undefined : webhookProgress.codec.decode(data);
  } catch {
    return undefined;
  }
}

/** Reads a backup to its end, and throws unless all of it is sound. */
export async function verify(path: string): Promise<Contents> {
  let [records, largestRecordBytes] = [0, 0];
  const saved: TokenRecords = new Map();
  const progress = new Map<string, BackupRecord>();
  const { header, checksum } = await readBackup(path, (batch) => {
    const prefixes = streamNamed(batch.stream)?.subjects.map((subject) => subject.slice(0, -1));
    if (!prefixes) throw damaged(path, `it holds the unknown stream ${JSON.stringify(batch.stream)}`);
    for (const record of batch.records) {
      const { key, data } = record;
      // The key becomes the subject of a write.
      if (/\s/.test(key) || !prefixes.some((prefix) => key.startsWith(prefix))) {
        throw damaged(path, `${JSON.stringify(key)} is no key of ${batch.stream}`);
      }
      largestRecordBytes = Math.max(largestRecordBytes, data.length);
      if (key.startsWith(tokens.prefix)) saved.set(key, tokenIn(record));
      if (key.startsWith(webhookProgress.prefix)) progress.set(key, record);
    }
    records += batch.records.length;
  });
  const stranger = header.subscriptions.find(({ consumer }) => namespaceOfSubscription(consumer) === undefined);
  if (stranger) throw damaged(path, `${JSON.stringify(stranger.consumer)} is no subscription`);
  const webhooks = new Map<string, WebhookProgress>();
  for (const [key, record] of progress) {
    const last = progressIn(record);
    if (last) webhooks.set(key, last);
  }
  return { path, header, checksum, records, largestRecordBytes, tokens: saved, webhooks };
}
