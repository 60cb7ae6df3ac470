import {
  namespaceOfSubscription,
  streams,
  tokens,
  webhookProgress,
  type BackupHeader,
  type BackupRecord,
  type BackupSubscription,
  type StreamDefinition,
  type WebhookProgress,
} from '@muster/contracts';
import { quote } from '@muster/contracts/core';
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

/** Well within the line that NATS takes. */
const LONGEST_SUBJECT = 2048;
const LONGEST_CONSUMER = 255;

/** A restore empties the store first, so whatever NATS would then refuse must be refused here. */
const isFilterOf = ({ subjects }: StreamDefinition, text: string): boolean =>
  Buffer.byteLength(text) <= LONGEST_SUBJECT &&
  !/[\s\p{Cc}]|\.\.|\.$|\.>\./u.test(text) &&
  subjects.some((subject) => text.startsWith(subject.slice(0, -1)));

const isKeyOf = (stream: StreamDefinition, text: string): boolean =>
  isFilterOf(stream, text) && !/\.[*>](\.|$)/.test(text);

const isSubscription = ({ consumer, filter }: BackupSubscription): boolean =>
  consumer.length <= LONGEST_CONSUMER &&
  namespaceOfSubscription(consumer) !== undefined &&
  (filter === '' || isFilterOf(streams.health, filter));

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
    const stream = streamNamed(batch.stream);
    if (!stream) throw damaged(path, `it holds the unknown stream ${quote(batch.stream)}`);
    for (const record of batch.records) {
      const { key, data } = record;
      if (!isKeyOf(stream, key)) throw damaged(path, `${quote(key)} is no key of ${batch.stream}`);
      largestRecordBytes = Math.max(largestRecordBytes, data.length);
      if (key.startsWith(tokens.prefix)) saved.set(key, tokenIn(record));
      if (key.startsWith(webhookProgress.prefix)) progress.set(key, record);
    }
    records += batch.records.length;
  });
  const stranger = header.subscriptions.find((subscription) => !isSubscription(subscription));
  if (stranger) throw damaged(path, `${quote(stranger.consumer)} is no subscription`);
  const webhooks = new Map<string, WebhookProgress>();
  for (const [key, record] of progress) {
    const last = progressIn(record);
    if (last) webhooks.set(key, last);
  }
  return { path, header, checksum, records, largestRecordBytes, tokens: saved, webhooks };
}
