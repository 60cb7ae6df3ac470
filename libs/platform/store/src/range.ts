// Reads that make no consumer, since one lingers for seconds and a stream has room for only so many.
import type { StreamDefinition } from '@muster/contracts';
import { backoff, MusterError, SECOND } from '@muster/contracts/core';
import { requestError, type Bus } from '@muster/platform/nats';
import type { Msg } from '@nats-io/transport-node';
import pLimit from 'p-limit';
import { bodyOf, readRecord, type StoredRecord } from './records.ts';
import { streamInfo } from './streams.ts';

const BATCH = { batch: 1024, max_bytes: 4 * 2 ** 20 };
const [END_OF_BATCH, NONE_FOUND] = [204, 404];
const READS_AT_ONCE = 32;
/** Any replica may be asked, and it may be behind or hang. */
const ON_A_CLUSTER = { attempts: 5, timeoutMs: 2 * SECOND };
const ON_ONE_SERVER = { attempts: 1, timeoutMs: 10 * SECOND };

export interface Range {
  readonly stream: StreamDefinition;
  readonly filters: readonly string[];
  /** The first sequence or time wanted. */
  readonly from: number | Date;
  readonly limit: number;
}

/** The records from a sequence or time on, oldest first, up to the present or the limit. */
export async function readRange(bus: Bus, range: Range): Promise<StoredRecord[]> {
  const { stream, filters, limit } = range;
  // Each filter is read at its own moment, so all must stop at one sequence, or the whole would have a gap.
  const end = filters.length > 1 ? (await streamInfo(bus, stream)).state.last_seq : Infinity;
  const parts = await pLimit(READS_AT_ONCE).map(filters, (filter) => readPatiently(bus, range, filter));
  const records = parts.flat().filter(({ sequence }) => sequence <= end);
  return records.sort((a, b) => a.sequence - b.sequence).slice(0, limit);
}

/** Those of the records that lie in the range, whatever its limit. */
export function selectRange<T extends StoredRecord>(
  records: readonly T[],
  { filters, from }: Readonly<{ filters: readonly string[]; from: number }>,
): T[] {
  const patterns = filters.map((filter) => filter.split('.'));
  const fits = (tokens: readonly string[]): boolean =>
    patterns.some(
      (pattern) =>
        (pattern.at(-1) === '>' ? tokens.length >= pattern.length : tokens.length === pattern.length) &&
        pattern.every((token, index) => token === '*' || token === '>' || token === tokens[index]),
    );
  return records.filter(({ key, sequence }) => sequence >= from && fits(key.split('.')));
}

/** The latest record of each key under the filter, in no order. */
export async function* readLatest(bus: Bus, stream: StreamDefinition, filter: string): AsyncGenerator<StoredRecord> {
  const keys = Object.keys((await streamInfo(bus, stream, filter)).state.subjects ?? {});
  while (keys.length > 0) {
    const reads = keys.splice(-READS_AT_ONCE).map((key) => readRecord(bus, stream, { last_by_subj: key }));
    yield* (await Promise.all(reads)).filter((record) => record !== undefined);
  }
}

async function readPatiently(bus: Bus, range: Range, filter: string): Promise<StoredRecord[]> {
  const { attempts } = bus.isClustered ? ON_A_CLUSTER : ON_ONE_SERVER;
  for (let attempt = 1; ; attempt++) {
    try {
      return await readFilter(bus, range, filter);
    } catch (error) {
      if (attempt === attempts || !bus.connected) throw error;
      await bus.scope.sleep(backoff(attempt, 10, 500));
    }
  }
}

async function readFilter(bus: Bus, { stream, from, limit }: Range, filter: string): Promise<StoredRecord[]> {
  const latest = bus.isClustered ? await readRecord(bus, stream, { last_by_subj: filter }) : undefined;
  const records: StoredRecord[] = [];
  let start: object = from instanceof Date ? { start_time: from } : { seq: Math.max(from, 1) };
  for (let hasMore = true; hasMore && records.length < limit;) {
    const batch = Math.min(BATCH.batch, limit - records.length);
    hasMore = await readBatch(bus, stream, { ...BATCH, ...start, batch, next_by_subj: filter }, records);
    start = { seq: (records.at(-1)?.sequence ?? 0) + 1 };
  }
  const isWanted = latest && (from instanceof Date ? latest.time > from.getTime() : latest.sequence >= from);
  if (isWanted && records.length < limit && (records.at(-1)?.sequence ?? 0) < latest.sequence) {
    throw new MusterError('unavailable', `a copy of ${stream.name} is behind the others; try again`);
  }
  return records;
}

/** Adds one direct get's records to `records`, and tells whether more follow. */
async function readBatch(
  bus: Bus,
  { name }: StreamDefinition,
  query: object,
  records: StoredRecord[],
): Promise<boolean> {
  function takePart(message: Msg): boolean {
    const { headers } = message;
    if (headers?.code !== 0) return false;
    const [sequence, time] = [Number(headers.last('Nats-Sequence')), Date.parse(headers.last('Nats-Time-Stamp'))];
    records.push({ key: headers.last('Nats-Subject'), sequence, time, data: bodyOf(message) });
    return true;
  }
  const { timeoutMs } = bus.isClustered ? ON_A_CLUSTER : ON_ONE_SERVER;
  const { headers } = await bus.requests
    .send(`$JS.API.DIRECT.GET.${name}`, Buffer.from(JSON.stringify(query)), timeoutMs, { takePart })
    .catch((error: unknown) => {
      throw requestError(error, 'JetStream');
    });
  if (headers?.code === NONE_FOUND) return false;
  if (headers?.code === END_OF_BATCH) return Number(headers.get('Nats-Num-Pending')) > 0;
  throw new MusterError('unavailable', `JetStream refused a read (${headers?.description}); try again`);
}
