import type { Call } from '@muster/contracts';
import { MINUTE } from '@muster/model';
import { WorkQueue, type Context, type Lifetime } from '@muster/runtime';
import type { Bus } from './bus.ts';
import { handle, type Handler } from './calls.ts';
import { Election } from './election.ts';
import type { Store } from './store.ts';
import { storeError } from './streams.ts';
import type { Table } from './table.ts';
import { TOMBSTONE_RETENTION_MS } from './watch.ts';

/** Purging a subject can hold up its stream for 70 ms. */
const PURGE_PAUSE_MS = 200;

/** An unbroken stretch as the leader, in step with the store. All that is tied to its lifetime stops when it ends. */
export interface Term extends Context {
  readonly bus: Bus;
  /** False as soon as the lease has run out, which may be before the lifetime ends. */
  isLeading(): boolean;
  handle<Request, Reply>(call: Call<Request, Reply>, handler: Handler<Request, Reply>): void;
}

/**
 * Starts the store, and calls `begin` each time this replica becomes the leader. Whatever `begin` builds it must build
 * from the tables, so a restart, a takeover, a reconnect and a new store all take the same path. A service that has
 * a leader for each of something, such as a cluster, names that as its `office`.
 */
export function lead(store: Store, begin: (term: Term) => void, office?: string): void {
  const { bus } = store;
  const { context } = bus;
  const election = new Election(bus, () => store.synced, office);
  let current: Lifetime | undefined;
  /** The latest term whose subscriptions the server is known to have. Until then a call would find nobody. */
  let reachable: Lifetime | undefined;

  const review = (): void => {
    const shouldLead = election.isLeader() && store.synced && bus.connected;
    if (shouldLead === (current !== undefined)) return;
    context.log.info(shouldLead ? 'leading' : 'standing by');
    void current?.end();
    current = shouldLead ? context.lifetime.child() : undefined;
    if (!current) return;
    const lifetime = current;
    // A process that wakes from a stall finds old calls waiting, before any timer has told it that its lease is gone.
    const isLeading = (): boolean => !lifetime.isOver() && election.isLeader();
    begin({
      ...context,
      lifetime,
      bus,
      isLeading,
      handle: (call, handler) => handle(bus, lifetime, call, handler, isLeading),
    });
    // It fails only with the connection, and that ends the term.
    bus.connection.flush().then(
      () => (reachable = lifetime),
      () => undefined,
    );
  };

  store.start();
  election.start(context.lifetime);
  for (const source of [election, store, bus]) source.changes.on(context.lifetime, review);
  context.metrics.gauge(context.lifetime, 'leader', '1 while this replica leads', () => Number(current !== undefined));
  context.readyWhen('elected', () =>
    (current ? current === reachable : election.hasOtherLeader()) ? undefined : 'no replica leads yet',
  );
}

/** A writer's housekeeping: stores a damaged record again, and purges the history of those that ended long ago. */
export function tend<T>(term: Term, table: Table<T>): void {
  const name = `tend-${table.prefix.split('.').at(-2) ?? ''}`;
  const PURGE = '';
  const queue = new WorkQueue(term, name, async (key) => {
    if (key === PURGE) return purgeOldest(term.bus, table);
    await table.update(key, (value) => value);
    return undefined;
  });
  table.damage.on(term.lifetime, (key) => queue.add(key));
  queue.add(PURGE);
}

async function purgeOldest<T>(bus: Bus, { tombstones, collection }: Table<T>): Promise<number> {
  const [oldest] = tombstones;
  if (!oldest || Date.now() - oldest[1].time < TOMBSTONE_RETENTION_MS) return MINUTE;
  const [key, tombstone] = oldest;
  // Only up to the tombstone, in case the key has just come back into use.
  await bus.manager.streams
    .purge(collection.stream.name, { filter: key, seq: tombstone.sequence + 1 })
    .catch((error: unknown) => {
      throw storeError(error);
    });
  if (tombstones.get(key) === tombstone) tombstones.delete(key);
  return PURGE_PAUSE_MS;
}
