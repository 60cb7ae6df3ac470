import { handle, type Responder } from '@muster/platform/nats';
import type { Lifetime } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import { Election } from './election.ts';

/** An unbroken stretch as the leader, in step with the store. All that is tied to its lifetime stops when it ends. */
export interface Term extends Responder {
  /** False as soon as the lease has run out, which may be before the lifetime ends. */
  isLeading(): boolean;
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
