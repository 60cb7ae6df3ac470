import { HealthEvent, healthEvents, JOURNAL_SUBJECT, JournalBatch, streams } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { KeyedMutex } from '@muster/platform/runtime';
import { appendRecord, appendRecords, openStream, readJournalEnd } from '@muster/platform/store';

type Content = Readonly<{ key: string; data: Uint8Array }>;

const BATCH = { records: 500, bytes: 512 * 1024 };
const turns = new KeyedMutex();

/** Stores records as a leader of health-aggregation would. Gives the sequence of the last. */
export function storeInJournal(bus: Bus, contents: readonly Content[], { isProjected = true } = {}): Promise<number> {
  return turns.run(bus.address, async () => {
    await bus.whenConnected(bus.context.scope.signal);
    for (let at = 0; ;) {
      const [journal, health] = [await openStream(bus, streams.journal), await openStream(bus, streams.health)];
      const { epoch, lastSequence: projected } = health;
      const last = Math.max(projected, await readJournalEnd(bus, epoch));
      let bytes = 0;
      const some = contents.slice(at, at + BATCH.records).filter(({ data }) => (bytes += data.length) <= BATCH.bytes);
      const [keys, records] = [some.map(({ key }) => key), some.map(({ data }) => data)];
      const batch = JournalBatch.encode({ epoch, first: last + 1, projected, keys, records });
      if ((await appendRecord(bus, JOURNAL_SUBJECT, batch, journal.lastSequence)) === undefined) continue;
      // Where the service itself runs, it may be the first to do this.
      if (isProjected && some.length > 0) await appendRecords(bus, some, last);
      if ((at += some.length) === contents.length) return last + some.length;
    }
  });
}

export const storeEvents = (
  bus: Bus,
  events: readonly HealthEvent[],
  options?: { isProjected: boolean },
): Promise<number> =>
  storeInJournal(
    bus,
    events.map((event) => ({ key: healthEvents.keyOf(event), data: HealthEvent.encode(event) })),
    options,
  );
