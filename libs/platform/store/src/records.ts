import { randomBytes } from 'node:crypto';
import type { Collection, StreamDefinition } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { headerLine, publish, requestError, type Bus, type HeaderLines } from '@muster/platform/nats';
import type { MsgRequest } from '@nats-io/jetstream';
import type { MsgHdrs } from '@nats-io/transport-node';
import { storeError, StoreFullError } from './streams.ts';

/** An empty body is not enough to mark a deletion: NATS's own status messages have one. */
const DELETED_HEADER = 'Muster-Deleted';
const EXPECTED_HEADER = 'Nats-Expected-Last-Subject-Sequence';
const EXPECTED_LAST_HEADER = 'Nats-Expected-Last-Sequence';
/** The record has moved on, or another write to it is in flight. */
const CONFLICT_CODES = [10071, 10164];
/** The limit of the account, and that of the server. */
const FULL_CODES = [10002, 10023];
const WRITE_TIMEOUT_MS = 10_000;
/** A write that reaches a stream's leader as it steps down is never answered, and holds up those to its key. */
const CLUSTER_WRITE_TIMEOUT_MS = 3000;
/** NATS's own limit, unless its settings raise it. */
export const LARGEST_ATOMIC_BATCH = 1000;

/** One message of a stream. */
export interface StoredRecord {
  readonly key: string;
  readonly sequence: number;
  /** When the server stored it, in milliseconds on the server's clock. */
  readonly time: number;
  /** Absent in a tombstone. */
  readonly data: Uint8Array | undefined;
  /** The data, decoded, if this process wrote it. */
  readonly value?: unknown;
  /** The record that it replaces, decoded, if its writer knows that nothing came between. */
  readonly previous?: unknown;
}

type Content = Pick<StoredRecord, 'key' | 'data'>;

/** The terms of one `writeRecord`. */
export type Write = Content & Readonly<{ expected: number }>;

/** The write is known not to have been stored. */
export class RefusedWriteError extends MusterError {
  override readonly name = 'RefusedWriteError';

  constructor(reason: string) {
    super('unavailable', `JetStream refused a write (${reason}); check its limits and its disk`);
  }
}

type Condition = readonly [header: string, sequence: number];

interface Acknowledgement {
  readonly seq?: number;
  readonly error?: { readonly err_code: number; readonly description: string };
}

/** The client parses headers when they are first read, so that is left for the few records without a body. */
export function bodyOf(message: Readonly<{ data: Uint8Array; headers?: MsgHdrs }>): Uint8Array | undefined {
  const { data } = message;
  return data.length === 0 && message.headers?.has(DELETED_HEADER) ? undefined : data;
}

/** Counts and drops a record that does not decode, or that is not the one its subject names. */
export function decodeRecord<T>(bus: Bus, collection: Collection<T>, key: string, data: Uint8Array): T | undefined {
  try {
    const value = collection.codec.decode(data);
    if (collection.keyOf(value) === key) return value;
    bus.drop(key, 'the record belongs to another subject');
  } catch (error) {
    bus.drop(key, messageOf(error));
  }
  return undefined;
}

/**
 * Compare-and-set: writes the record, or with no data a tombstone, if the key's last sequence is still `expected`
 * (0 for none). Returns the new sequence, or undefined on a conflict. A write that throws may have been stored.
 */
export function writeRecord(
  bus: Bus,
  key: string,
  data: Uint8Array | undefined,
  expected: number,
  timeout = timeoutOn(bus),
): Promise<number | undefined> {
  return send(bus, key, data, headersOf(data, [EXPECTED_HEADER, expected]), timeout).then(sequenceIn);
}

/** The same, but `expected` is the last sequence of the whole stream. */
export const appendRecord = (
  bus: Bus,
  key: string,
  data: Uint8Array | undefined,
  expected: number,
  timeout = timeoutOn(bus),
): Promise<number | undefined> =>
  send(bus, key, data, headersOf(data, [EXPECTED_LAST_HEADER, expected]), timeout).then(sequenceIn);

/** The same for several records, all or none. False on a conflict. */
export async function appendRecords(bus: Bus, records: readonly Content[], expected: number): Promise<boolean> {
  const conditionOf = (_record: Content, index: number): Condition | undefined =>
    index === 0 ? [EXPECTED_LAST_HEADER, expected] : undefined;
  return sequenceIn(await sendAtomically(bus, records, conditionOf)) !== undefined;
}

/** `writeRecord` for several, all or none, under sequences that follow each other. Returns the first. */
export async function writeRecords(bus: Bus, writes: readonly Write[]): Promise<number | undefined> {
  const last = sequenceIn(await sendAtomically(bus, writes, ({ expected }) => [EXPECTED_HEADER, expected]));
  return last === undefined ? undefined : last - writes.length + 1;
}

/** A batch costs the server several syncs, so a lone record goes without. */
async function sendAtomically<T extends Content>(
  bus: Bus,
  records: readonly T[],
  conditionOf: (record: T, index: number) => Condition | undefined,
): Promise<Acknowledgement> {
  // Each record keeps it in the store, so it is short.
  const id = headerLine('Nats-Batch-Id', randomBytes(6).toString('base64url'));
  for (const [index, record] of records.entries()) {
    const { key, data } = record;
    const own = headersOf(data, conditionOf(record, index));
    if (records.length === 1) return send(bus, key, data, own, timeoutOn(bus));
    const headers = own + id + headerLine('Nats-Batch-Sequence', index + 1);
    if (index === records.length - 1)
      return send(bus, key, data, headers + headerLine('Nats-Batch-Commit', 1), timeoutOn(bus));
    publish(bus.connection, key, data, { headers });
  }
  throw new Error('a batch needs a record');
}

const timeoutOn = (bus: Bus): number => (bus.isClustered ? CLUSTER_WRITE_TIMEOUT_MS : WRITE_TIMEOUT_MS);

/** Undefined on a conflict. Throws for any other refusal. */
function sequenceIn({ seq, error }: Acknowledgement): number | undefined {
  if (!error) return seq;
  if (CONFLICT_CODES.includes(error.err_code)) return undefined;
  if (FULL_CODES.includes(error.err_code)) throw new StoreFullError();
  throw new RefusedWriteError(error.description);
}

const headersOf = (data: Uint8Array | undefined, condition: Condition | undefined): HeaderLines =>
  (condition ? headerLine(...condition) : '') + (data ? '' : headerLine(DELETED_HEADER, 'true'));

/** A plain request, since the JetStream client builds an error with a stack for each conflict and hides the cause of others. */
async function send(
  bus: Bus,
  key: string,
  data: Uint8Array | undefined,
  headers: HeaderLines,
  timeout: number,
): Promise<Acknowledgement> {
  const reply = await bus.requests.send(key, data, timeout, { headers }).catch((error: unknown) => {
    throw requestError(error, 'JetStream');
  });
  return reply.json<Acknowledgement>();
}

/** Asks the stream's leader, so the answer includes every acknowledged write. */
export async function readRecord(
  bus: Bus,
  stream: StreamDefinition,
  which: MsgRequest | { seq: number; next_by_subj: string },
): Promise<StoredRecord | undefined> {
  const message = await bus.promptly(bus.manager.streams.getMessage(stream.name, which)).catch((error: unknown) => {
    throw storeError(error);
  });
  if (!message) return undefined;
  const { subject: key, seq: sequence, time, data, header } = message;
  return { key, sequence, time: time.getTime(), data: bodyOf({ data, headers: header }) };
}

/** One current record, for a process that has no table of its collection. */
export async function readOne<T>(bus: Bus, collection: Collection<T>, key: string): Promise<T | undefined> {
  const record = await readRecord(bus, collection.stream, { last_by_subj: key });
  return record?.data && decodeRecord(bus, collection, key, record.data);
}
