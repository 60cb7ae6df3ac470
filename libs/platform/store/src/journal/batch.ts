import { JOURNAL_SUBJECT, JournalBatch, streams } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { readRange } from '../range.ts';
import { readRecord, type StoredRecord } from '../records.ts';

export interface BatchHead extends Omit<JournalBatch, 'keys' | 'records'> {
  /** The sequence of its last record. An empty batch ends where the one before it does. */
  readonly last: number;
  /** In the journal. */
  readonly sequence: number;
  /** When the journal stored it. */
  readonly time: number;
}

/** A message of the journal. */
export interface Batch extends BatchHead {
  readonly data: Uint8Array;
}

/** A record that the journal holds. Its sequence is the one that it has, or will have, in its own stream. */
export interface JournalRecord extends StoredRecord {
  readonly data: Uint8Array;
}

const NO_DATA = new Uint8Array();

type Message = Pick<Batch, 'sequence' | 'time' | 'data'>;

export function batchOf({ epoch, first, projected, keys }: JournalBatch, { sequence, time, data }: Message): Batch {
  return { epoch, first, last: first + keys.length - 1, projected, sequence, time, data };
}

export const recordsOf = (
  { time, data }: Omit<Message, 'sequence'>,
  { first, keys, records } = JournalBatch.decode(data),
): JournalRecord[] =>
  keys.map((key, index) => ({ key, sequence: first + index, time, data: records[index] ?? NO_DATA }));

/** Counts and drops a message that is no batch. */
export function decodeBatch(bus: Bus, message: StoredRecord): { batch: Batch; records: JournalRecord[] } | undefined {
  const { key, data = NO_DATA } = message;
  try {
    const content = JournalBatch.decode(data);
    const batch = batchOf(content, { ...message, data });
    if (batch.first > 0 && Number.isSafeInteger(batch.last + 1) && content.keys.length === content.records.length)
      return { batch, records: recordsOf(batch, content) };
    bus.drop(key, 'the message is no batch');
  } catch (error) {
    bus.drop(key, messageOf(error));
  }
  return undefined;
}

/** The sequence of the last record that the journal has stored in this epoch, or 0. */
export async function readJournalEnd(bus: Bus, epoch: string): Promise<number> {
  const last = await readRecord(bus, streams.journal, { last_by_subj: JOURNAL_SUBJECT });
  const batch = last && decodeBatch(bus, last)?.batch;
  return batch?.epoch === epoch ? batch.last : 0;
}

/** All that the journal still holds, oldest first. */
export async function readBatches(bus: Bus): Promise<Batch[]> {
  const range = { stream: streams.journal, filters: [JOURNAL_SUBJECT], from: 1, limit: Infinity };
  return (await readRange(bus, range)).flatMap((message) => decodeBatch(bus, message)?.batch ?? []);
}

/** Those batches' records of this epoch. */
export const readJournal = async (bus: Bus, epoch: string): Promise<JournalRecord[]> =>
  (await readBatches(bus)).flatMap((batch) => (batch.epoch === epoch ? recordsOf(batch) : []));
