import { namesIn, type Webhook } from '@muster/contracts';
import { withEventTypes } from '@muster/domain/model';
import type { Scope } from '@muster/platform/runtime';
import { decodeRecord, readRange, Retention, type Store, type StoredRecord, type Watch } from '@muster/platform/store';
import { missed, type Notice, type Origin } from './notice.ts';
import type { Topic } from './topics.ts';

const KEYS_PER_LOOK_UP = 32;

/** The events of one topic, as they happen or from the store's history. Both ways give the same events. */
export interface Source {
  readonly topic: string;
  readonly prefix: string;
  readonly watch: Watch;
  /** The listener gets the events of one record at a time. */
  follow(scope: Scope, listener: (record: Pick<StoredRecord, 'sequence' | 'time'>, notices: Notice[]) => void): void;
  /** The records must be an unbroken stretch of the collection's history. */
  replay(records: readonly StoredRecord[]): Promise<Notice[]>;
}

/** Those of one stream. */
export type Sources = readonly [Source, ...Source[]];

export function wantsAnyOf(webhook: Webhook, sources: Sources): boolean {
  const types = withEventTypes(webhook).spec.events?.types;
  return !!types && (types.length === 0 || sources.some(({ topic }) => types.includes(topic)));
}

export function sourceOf<T>(store: Store, topic: Topic<T>): Source {
  const { bus } = store;
  const { collection } = topic;
  const { stream, prefix } = collection;
  const table = store.table(collection);
  const decode = ({ key, data }: StoredRecord): T | undefined => data && decodeRecord(bus, collection, key, data);

  function noticesOf(
    { key, sequence, time }: Omit<StoredRecord, 'data'>,
    previous: T | undefined,
    current: T | undefined,
    isCutOff = false,
  ): Notice[] {
    const record = current ?? previous;
    const id = `${table.watch.epoch}-${sequence}`;
    const { namespace, name } = namesIn(key);
    const origin: Origin = record === undefined ? { namespace: namespace || name } : topic.originOf(record);
    const common = { ...origin, topic: topic.name, sequence, time };
    const notices = topic
      .newsOf(previous, current)
      .map((news) => ({ ...common, ...news, id: `${id}-${news.type.split('.').at(-1) ?? ''}` }));
    if (!isCutOff && !(previous && current && topic.skips?.(previous, current))) return notices;
    const reason = `the store no longer has earlier changes of ${origin.namespace ?? ''}/${origin.subject ?? name}`;
    return [{ ...common, ...missed(reason), id: `${id}-missed` }, ...notices];
  }

  /** What came before the first record of each key: a record, nothing, or more than the history holds. */
  async function lookBack(
    records: readonly StoredRecord[],
  ): Promise<{ before: Map<string, T | undefined>; cutOff: Set<string> }> {
    const trims = records.length > 0 ? await Retention.of(bus, stream) : undefined;
    const firsts = [...new Map(records.toReversed().map((record) => [record.key, record])).values()].filter(
      (record) => {
        const [value, latest] = [decode(record), table.get(record.key)];
        return (
          trims?.wasTrimmedAt(record.sequence) === true || !(value && latest && topic.standsAlone?.(value, latest))
        );
      },
    );
    const before = new Map<string, T | undefined>();
    const cutOff = new Set<string>();
    while (firsts.length > 0) {
      const some = firsts.splice(0, KEYS_PER_LOOK_UP);
      const histories = await readRange(bus, { stream, filters: some.map(({ key }) => key), from: 1, limit: Infinity });
      const retention = await Retention.of(bus, stream);
      for (const { key, sequence } of some) {
        const history = histories.filter((record) => record.key === key);
        const earlier = history.findLast((record) => record.sequence < sequence);
        if (earlier) before.set(key, decode(earlier));
        else if (retention.mayHaveCut(history)) cutOff.add(key);
      }
    }
    return { before, cutOff };
  }

  return {
    topic: topic.name,
    prefix,
    watch: table.watch,
    follow: (scope, listener) =>
      table.changes.on(scope, (change) =>
        listener(change, noticesOf(change, change.previous, change.current ?? change.final)),
      ),
    async replay(records) {
      const { before, cutOff } = await lookBack(records);
      return records.flatMap((record) => {
        const [previous, current] = [before.get(record.key), decode(record)];
        // A record that does not decode is no deletion.
        if (record.data && current === undefined) return [];
        before.set(record.key, current);
        return noticesOf(record, previous, current, cutOff.delete(record.key));
      });
    },
  };
}
