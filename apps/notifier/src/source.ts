import type { Scope } from '@muster/platform/runtime';
import { decodeRecord, readRange, type Store, type StoredRecord, type Watch } from '@muster/platform/store';
import { missed, type Notice } from './notice.ts';
import type { Topic } from './topics.ts';

const KEYS_PER_LOOK_UP = 32;

/** The events of one topic, as they happen or from the store's history. Both ways give the same events. */
export interface Source {
  readonly prefix: string;
  readonly watch: Watch;
  /** The listener gets the events of one record at a time. */
  follow(scope: Scope, listener: (notices: Notice[]) => void): void;
  /** The records must be an unbroken stretch of the collection's history. */
  replay(records: readonly StoredRecord[]): Promise<Notice[]>;
}

export function sourceOf<T>(store: Store, topic: Topic<T>): Source {
  const { bus } = store;
  const { collection } = topic;
  const { stream, prefix } = collection;
  const table = store.table(collection);
  const decode = ({ key, data }: StoredRecord): T | undefined => data && decodeRecord(bus, collection, key, data);

  function noticesOf(
    { sequence, time }: Pick<StoredRecord, 'sequence' | 'time'>,
    previous: T | undefined,
    current: T | undefined,
    isCutOff = false,
  ): Notice[] {
    const record = current ?? previous;
    if (record === undefined) return [];
    const id = `${table.watch.epoch}-${sequence}`;
    const common = { ...topic.originOf(record), topic: topic.name, sequence, time };
    const notices = topic
      .newsOf(previous, current)
      .map((news) => ({ ...common, ...news, id: `${id}-${news.type.split('.').at(-1) ?? ''}` }));
    if (!isCutOff && !(previous && current && topic.skips?.(previous, current))) return notices;
    const reason = `the store keeps only the last ${stream.history} changes of ${common.namespace ?? ''}/${common.subject ?? ''}`;
    return [{ ...common, ...missed(reason), id: `${id}-missed` }, ...notices];
  }

  /** What came before the first record of each key: a record, nothing, or more than the history holds. */
  async function lookBack(
    records: readonly StoredRecord[],
  ): Promise<{ before: Map<string, T | undefined>; cutOff: Set<string> }> {
    const firsts = [...new Map(records.toReversed().map((record) => [record.key, record])).values()].filter(
      (record) => {
        const [value, latest] = [decode(record), table.get(record.key)];
        return !(value && latest && topic.standsAlone?.(value, latest));
      },
    );
    const before = new Map<string, T | undefined>();
    const cutOff = new Set<string>();
    while (firsts.length > 0) {
      const some = firsts.splice(0, KEYS_PER_LOOK_UP);
      const histories = await readRange(bus, { stream, filters: some.map(({ key }) => key), from: 1, limit: Infinity });
      for (const { key, sequence } of some) {
        const history = histories.filter((record) => record.key === key);
        const earlier = history.findLast((record) => record.sequence < sequence);
        if (earlier) before.set(key, decode(earlier));
        else if (history.length >= stream.history) cutOff.add(key);
      }
    }
    return { before, cutOff };
  }

  return {
    prefix,
    watch: table.watch,
    follow: (scope, listener) =>
      table.changes.on(scope, (change) => listener(noticesOf(change, change.previous, change.current ?? change.final))),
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
