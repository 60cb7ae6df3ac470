import { streams, type StreamDefinition } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { readBatches } from './journal/batch.ts';
import { openStream, streamInfo } from './streams.ts';

/** In a stream's metadata, followed by how many records were kept. It holds the last sequence that this applied to. */
const TRIMMED = 'muster.trimmed.';
/** More than is written during a trim. It stands only if the trim breaks off. */
const MARGIN = 100_000;

/** Drops all but the last records of each key. It needs no room, so it works on a full store. Sizes are of one copy. */
export async function trimHistories(bus: Bus, keep: number): Promise<{ before: number; after: number }> {
  const sizes = { before: 0, after: 0 };
  for (const stream of [streams.health, streams.resources]) {
    sizes.before += (await openStream(bus, stream)).bytes;
    const { config, state } = await streamInfo(bus, stream);
    const kept = Math.min(keep, stream.history);
    const marked = (sequence: number): object => ({
      metadata: { ...config.metadata, [TRIMMED + String(kept)]: String(sequence) },
    });
    const update = bus.manager.streams.update.bind(bus.manager.streams, stream.name);
    // NATS applies a lower limit at once. If this process dies in between, the next to open the stream raises it again.
    await update({ max_msgs_per_subject: kept, ...marked(state.last_seq + MARGIN) });
    const trimmed = await update({ max_msgs_per_subject: config.max_msgs_per_subject });
    await update(marked(trimmed.state.last_seq));
    sizes.after += trimmed.state.bytes;
  }
  const journal = await trimJournal(bus);
  return { before: sizes.before + journal.before, after: sizes.after + journal.after };
}

/** A leader trims it only as it writes, which it cannot in a full store. */
async function trimJournal(bus: Bus): Promise<{ before: number; after: number }> {
  const { epoch, format, lastSequence } = await openStream(bus, streams.health);
  if (format === 1) return { before: 0, after: 0 };
  const { bytes: before } = await openStream(bus, streams.journal);
  const batches = await readBatches(bus);
  const kept = batches.find((batch) => batch.epoch === epoch && batch.last > lastSequence) ?? batches.at(-1);
  if (kept && kept !== batches[0]) await bus.manager.streams.purge(streams.journal.name, { seq: kept.sequence });
  return { before, after: (await streamInfo(bus, streams.journal)).state.bytes };
}

/** Tells where a stream's histories may have lost their start. It must be read after the records that it is to judge. */
export class Retention {
  private constructor(private readonly limits: readonly Readonly<{ kept: number; upTo: number }>[]) {}

  static async of(bus: Bus, stream: StreamDefinition): Promise<Retention> {
    const { config } = await streamInfo(bus, stream);
    const trims = Object.entries(config.metadata ?? {})
      .filter(([name]) => name.startsWith(TRIMMED))
      .map(([name, upTo]) => ({ kept: Number(name.slice(TRIMMED.length)), upTo: Number(upTo) }));
    return new Retention([{ kept: stream.history, upTo: Infinity }, ...trims]);
  }

  /** Whether the record with this sequence was there during a trim. */
  wasTrimmedAt(sequence: number): boolean {
    return this.limits.some(({ upTo }) => upTo < Infinity && sequence <= upTo);
  }

  /** `history` is all that is left of one key. */
  mayHaveCut(history: readonly Readonly<{ sequence: number }>[]): boolean {
    return this.limits.some(({ kept, upTo }) => history.filter(({ sequence }) => sequence <= upTo).length >= kept);
  }
}
