import { JOURNAL_SUBJECT, type StreamDefinition } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { decodeBatch, type Batch } from './journal/batch.ts';
import { readRange, type Range } from './range.ts';
import { readRecord } from './records.ts';
import { EPOCH, streamInfo } from './streams.ts';

/** Where to begin so as to read what was stored from a time on. */
export async function firstSequenceAt(bus: Bus, range: Pick<Range, 'stream' | 'filters'>, from: Date): Promise<number> {
  const { stream } = range;
  const { state, config } = await streamInfo(bus, stream);
  // A record reaches its own stream a moment after the journal, and would there pass for a later one.
  const before = stream.journal && (await lastBatchBefore(bus, stream.journal, from));
  if (before && before.epoch === config.metadata?.[EPOCH]) return before.last + 1;
  const [first] = await readRange(bus, { ...range, from, limit: 1 });
  return Math.min(state.last_seq + 1, first?.sequence ?? Infinity);
}

/** Undefined if the journal does not reach back so far. */
async function lastBatchBefore(bus: Bus, journal: StreamDefinition, time: Date): Promise<Batch | undefined> {
  const { state } = await streamInfo(bus, journal);
  const [next] = await readRange(bus, { stream: journal, filters: [JOURNAL_SUBJECT], from: time, limit: 1 });
  const seq = next ? next.sequence - 1 : state.last_seq;
  const message = seq > 0 ? await readRecord(bus, journal, { seq }) : undefined;
  return message && decodeBatch(bus, message)?.batch;
}
