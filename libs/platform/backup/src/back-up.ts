import {
  BackupBatch,
  BackupHeader,
  BackupRecord,
  namespaceOfSubscription,
  STORE_FORMAT,
  streams,
  type BackupSubscription,
  type StreamDefinition,
} from '@muster/contracts';
import { formatTime, MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import {
  consumersOf,
  openStream,
  readJournal,
  readRange,
  SNAPSHOT_END,
  SUBSCRIPTION_LAPSED,
  type StoredRecord,
} from '@muster/platform/store';
import type { ConsumerInfo } from '@nats-io/jetstream';
import { millis } from '@nats-io/transport-node';
import { FileWriter } from './file-writer.ts';
import { patiently, scan } from './scan.ts';
import { ignoreAbsence, KEPT_STREAMS } from './streams.ts';

const BATCH_BYTES = 2 ** 20;

export interface BackupOptions {
  /** This release's. */
  readonly version: string;
  readonly onProgress: (records: number, total: number) => void;
}

/** Writes the store to a file while it is in use. The file appears whole or not at all. */
export async function backUp(
  bus: Bus,
  path: string,
  { version, onProgress }: BackupOptions,
): Promise<{ records: number; subscriptions: number }> {
  const file = new FileWriter(bus.context.scope, path);
  let total = 0;
  for (const stream of KEPT_STREAMS) total += await patiently(bus, () => sizeOf(bus, stream));
  // Read ahead of the events, so that a subscription repeats some rather than misses any.
  const subscriptions = await patiently(bus, () => readSubscriptions(bus));
  file.add(
    BackupHeader.encode({
      storeFormat: STORE_FORMAT,
      created: formatTime(bus.context.clock.now()),
      version,
      subscriptions,
    }),
  );

  let written = 0;
  for (const stream of KEPT_STREAMS) {
    const records: BackupRecord[] = [];
    let bytes = 0;
    const flush = (): void => {
      file.add(BackupBatch.encode({ stream: stream.name, records }));
      written += records.splice(0).length;
      bytes = 0;
      onProgress(written, Math.max(written, total));
    };
    let end = 0;
    const add = ({ key, sequence, data }: StoredRecord): void => {
      records.push(BackupRecord.create({ key, sequence, data, deleted: data === undefined }));
      end = sequence;
      bytes += key.length + (data?.length ?? 0);
      if (bytes >= BATCH_BYTES) flush();
    };
    const journaled = await patiently(bus, () => readUnprojected(bus, stream));
    await scan(bus, stream, 'all', add);
    for (const record of journaled) if (record.sequence > end) add(record);
    flush();
  }
  file.finish();
  return { records: written, subscriptions: subscriptions.length };
}

async function sizeOf(bus: Bus, stream: StreamDefinition): Promise<number> {
  const info = await bus.promptly(bus.manager.streams.info(stream.name)).catch(ignoreAbsence);
  if (!info) {
    const cure = 'check --nats-url, and that the services have run';
    throw new MusterError('not-found', `NATS at ${bus.address} holds no stream ${stream.name}; ${cure}`);
  }
  await openStream(bus, stream);
  return info.state.messages;
}

/** What has been acknowledged, and is only in the stream's journal so far. */
async function readUnprojected(bus: Bus, stream: StreamDefinition): Promise<StoredRecord[]> {
  const { epoch, format, lastSequence } = await openStream(bus, stream);
  if (!stream.journal || format === 1) return [];
  await openStream(bus, stream.journal);
  return (await readJournal(bus, epoch)).filter(({ sequence }) => sequence > lastSequence);
}

async function readSubscriptions(bus: Bus): Promise<BackupSubscription[]> {
  const subscriptions: BackupSubscription[] = [];
  for (const info of await consumersOf(bus, streams.health)) {
    const { name: consumer, config } = info;
    if (namespaceOfSubscription(consumer) === undefined) continue;
    subscriptions.push({
      consumer,
      filter: config.filter_subject ?? '',
      ackWaitMs: millis(config.ack_wait ?? 0),
      done: await positionOf(bus, info),
      snapshotEnd: Number(config.metadata?.[SNAPSHOT_END] ?? 0),
      lapsed: config.metadata?.[SUBSCRIPTION_LAPSED] !== undefined,
    });
  }
  return subscriptions;
}

async function positionOf(bus: Bus, { config, ack_floor, delivered, num_ack_pending }: ConsumerInfo): Promise<number> {
  if (num_ack_pending === 0) return delivered.stream_seq;
  const done = Math.max(ack_floor.stream_seq, (config.opt_start_seq ?? 1) - 1);
  if (config.opt_start_time === undefined) return done;
  // Until its first event is acknowledged, only the time says where it began.
  const { health: stream } = streams;
  const from = new Date(config.opt_start_time);
  const [first] = await readRange(bus, { stream, filters: stream.subjects, from, limit: 1 });
  return Math.max(done, (first?.sequence ?? 1) - 1);
}
