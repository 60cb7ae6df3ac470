import type { StreamDefinition } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { readRange } from '../range.ts';
import type { StoredRecord } from '../records.ts';
import { openStream } from '../streams.ts';
import { readJournalEnd, type JournalRecord } from './batch.ts';

/** How many records of another writer's are looked through for the journal's. */
const MOST_STRANGERS = 10_000;

interface Comparison {
  readonly epoch: string;
  readonly lastSequence: number;
  /** Whether the stream has another record under the sequence of one of them, or has gone past its journal. */
  readonly displaced: boolean;
  /** Those that the stream lacks, under any sequence. */
  readonly missing: readonly JournalRecord[];
}

const contentOf = ({ key, data = new Uint8Array() }: StoredRecord): string =>
  `${key} ${Buffer.from(data).toString('latin1')}`;

/** What a stream holds of these records of its journal, which follow each other. */
export async function compareWithStream(
  bus: Bus,
  stream: StreamDefinition,
  records: readonly JournalRecord[],
): Promise<Comparison> {
  const { epoch, lastSequence } = await openStream(bus, stream);
  const from = records[0]?.sequence ?? Infinity;
  if (lastSequence < from) return { epoch, lastSequence, displaced: false, missing: records };
  const stored = await readRange(bus, { stream, filters: ['>'], from, limit: records.length + MOST_STRANGERS });
  // A sequence that has no record had one that the history has since dropped.
  const stranger = stored.find((record) => {
    const own = records[record.sequence - from];
    return own !== undefined && contentOf(own) !== contentOf(record);
  });
  // The history may have dropped those that would show it.
  const isBypassed = lastSequence > (await readJournalEnd(bus, epoch));
  const firstDoubtful = stranger?.sequence ?? (isBypassed ? from : lastSequence + 1);
  const present = new Set(stored.map(contentOf));
  const missing = records.filter((record) => record.sequence >= firstDoubtful && !present.has(contentOf(record)));
  return { epoch, lastSequence, displaced: stranger !== undefined || isBypassed, missing };
}
