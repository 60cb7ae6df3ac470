// A removed workload's events stay until every durable subscription has had them.
import { namespaceOfSubscription, streams } from '@muster/contracts';
import type { Responder } from '@muster/platform/nats';
import type { ConsumerInfo } from '@nats-io/jetstream';
import type { Tombstone } from './table.ts';
import { consumersOf, SUBSCRIPTION_LAPSED } from './subscriptions.ts';

/** A subscription that nobody reads must not fill the store, or slow every service's start. */
const MOST_UNREAD = 20_000;

/** Every filter that a subscription to this health subject can have. */
function filtersOf(key: string): string[] {
  const tokens = key.split('.');
  return tokens
    .slice(3)
    .reduce(
      (starts, token) => starts.flatMap((start) => [`${start}.${token}`, `${start}.*`]),
      [tokens.slice(0, 3).join('.')],
    );
}

function hasRead({ delivered, ack_floor, num_ack_pending }: ConsumerInfo, sequence: number): boolean {
  return sequence <= (num_ack_pending === 0 ? delivered : ack_floor).stream_seq;
}

/**
 * The removals, given oldest first, that a subscription has yet to read. Beyond the most that are kept, those who have
 * not read the oldest are marked as lapsed, and are no longer waited for.
 */
export async function unreadRemovals(
  { bus, log }: Responder,
  removals: ReadonlyMap<string, Tombstone>,
  most = MOST_UNREAD,
): Promise<Set<string>> {
  const byFilter = new Map<string | undefined, ConsumerInfo[]>();
  const waiting = (await consumersOf(bus, streams.health))
    .filter(
      ({ name, config }) => namespaceOfSubscription(name) !== undefined && !config.metadata?.[SUBSCRIPTION_LAPSED],
    )
    .filter(({ num_pending, num_ack_pending }) => num_pending + num_ack_pending > 0);
  for (const info of waiting)
    byFilter.set(info.config.filter_subject, [...(byFilter.get(info.config.filter_subject) ?? []), info]);
  const readersOf = (key: string): ConsumerInfo[] => filtersOf(key).flatMap((filter) => byFilter.get(filter) ?? []);
  const unread = [...removals].filter(([key, { sequence }]) => readersOf(key).some((info) => !hasRead(info, sequence)));

  const excess = unread.slice(0, -most);
  const lapsed = excess.flatMap(([key, { sequence }]) => readersOf(key).filter((info) => !hasRead(info, sequence)));
  for (const { name, config } of new Set(lapsed)) {
    const metadata = { ...config.metadata, [SUBSCRIPTION_LAPSED]: 'true' };
    await bus.manager.consumers.update(streams.health.name, name, { metadata });
    log.warn({ consumer: name }, 'a subscription has left too many removals unread, and has lapsed');
  }
  return new Set(unread.slice(excess.length).map(([key]) => key));
}
