import { healthEvents, streams, type HealthEvent } from '@muster/contracts';
import { isGap } from '@muster/domain/health';
import type { Bus } from '@muster/platform/nats';
import { decodeRecord, readRange, selectRange, SNAPSHOT_END, type StoredRecord } from '@muster/platform/store';
import type { ConsumerInfo } from '@nats-io/jetstream';
import type { HealthView } from '../views/health.ts';
import type { Head } from './heads.ts';
import { lastSequences } from './last-sequences.ts';

export type DueEvent = Readonly<{ key: string; sequence: number; event: HealthEvent }>;

type Content = Pick<StoredRecord, 'key' | 'sequence' | 'data'>;

export const snapshotEndOf = ({ config }: ConsumerInfo): number => Number(config.metadata?.[SNAPSHOT_END] ?? 0);

/** Reads the events that wait for a subscription, with a few requests for each batch. */
export class Backlog {
  constructor(
    private readonly bus: Bus,
    private readonly health: HealthView,
  ) {}

  /** Those to give out among `count` records from the head on, and the sequence of the last record. */
  async read(consumer: ConsumerInfo, head: Head, count: number): Promise<{ due: DueEvent[]; end: number }> {
    const { bus } = this;
    const rest = count > 1 && head.pending > 0 ? await this.#readAfter(consumer, head, count - 1) : [];
    const current = await this.#dropSuperseded([head, ...rest], snapshotEndOf(consumer));
    const due = current.flatMap(({ key, sequence, data }) => {
      const event = data && decodeRecord(bus, healthEvents, key, data);
      return event ? [{ key, sequence, event }] : [];
    });
    return { due, end: (rest.at(-1) ?? head).sequence };
  }

  /** The events before which changes of their workload may be missing. None that is due may lie between them. */
  async findGaps(consumer: ConsumerInfo, events: readonly DueEvent[]): Promise<Set<DueEvent>> {
    const snapshotEnd = snapshotEndOf(consumer);
    const latest = new Map<string, HealthEvent>();
    const [firsts, gaps]: [DueEvent[], DueEvent[]] = [[], []];
    for (const due of events) {
      const previous = latest.get(due.key);
      latest.set(due.key, due.event);
      if (due.sequence <= snapshotEnd) continue;
      if (!previous) firsts.push(due);
      else if (isGap(previous, due.event)) gaps.push(due);
    }
    return new Set([...gaps, ...(await this.#findCutOff(firsts, (events[0]?.sequence ?? 0) - 1))]);
  }

  /** From the stream and not through the view, which may be ahead of what the consumer has. */
  async #readAfter({ config }: ConsumerInfo, head: Head, limit: number): Promise<StoredRecord[]> {
    const range = { stream: streams.health, filters: [config.filter_subject ?? ''], from: head.sequence + 1, limit };
    // A filter can cost NATS twenty times as much for each record, so where most records match it is applied here.
    const isDense = 2 * head.pending > this.health.watch.position - head.sequence;
    if (!isDense) return readRange(this.bus, range);
    return selectRange(await readRange(this.bus, { ...range, filters: ['>'] }), range);
  }

  /** Leaves out those whose workload had changed again by the time that the subscription was made. */
  async #dropSuperseded(records: readonly Content[], snapshotEnd: number): Promise<Content[]> {
    const old = records.filter(({ sequence }) => sequence <= snapshotEnd);
    const inPage = new Map(old.map(({ key, sequence }) => [key, sequence]));
    const isWhole = (records.at(-1)?.sequence ?? 0) >= snapshotEnd;
    const last = isWhole ? inPage : await lastSequences(this.bus, [...inPage.keys()], snapshotEnd);
    return records.filter(({ key, sequence }) => sequence >= (last.get(key) ?? inPage.get(key) ?? 0));
  }

  /** Of each workload's first event after `position`, those whose predecessor the history may have lost. */
  async #findCutOff(firsts: readonly DueEvent[], position: number): Promise<DueEvent[]> {
    const { health } = this;
    if (firsts.length === 0) return [];
    const retention = await health.retention();
    const doubtful = firsts.filter(
      ({ key, sequence, event }) => retention.wasTrimmedAt(sequence) || !health.isRecent(key, event),
    );
    const keysOf = (some: readonly DueEvent[]): string[] => some.map(({ key }) => key);
    const earlier = await lastSequences(this.bus, keysOf(doubtful), position);
    const oldest = doubtful.filter(({ key }) => !earlier.has(key));

    // Before a first revision, the removal of an earlier workload of that name may be lost.
    const histories = new Map(
      keysOf(oldest.filter(({ event }) => event.revision <= 1)).map((key) => [key, [] as DueEvent[]]),
    );
    if (histories.size > 0)
      for (const stored of (await health.read([...histories.keys()])).events) histories.get(stored.key)?.push(stored);
    return oldest.filter(({ key, event }) => event.revision > 1 || retention.mayHaveCut(histories.get(key) ?? []));
  }
}
