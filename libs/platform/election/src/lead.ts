import { handle, type Responder } from '@muster/platform/nats';
import type { Scope } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import { Election } from './election.ts';

/** An unbroken stretch as the leader, in step with the store. All that is tied to its scope stops when it ends. */
export interface Term extends Responder {
  /** False as soon as the lease has run out, which may be before the scope ends. */
  isLeading(): boolean;
}

/**
 * Starts the store, and calls `begin` each time this replica becomes the leader. Whatever `begin` builds it must build
 * from the tables, so a restart, a takeover, a reconnect and a new store all take the same path. A service that has
 * a leader for each of something, such as a cluster, names that as its `electionKey`.
 */
export function lead(store: Store, begin: (term: Term) => void, electionKey?: string): void {
  const { bus } = store;
  const { context } = bus;
  const election = new Election(bus, () => store.synced, electionKey);
  let current: Scope | undefined;
  /** The latest term whose subscriptions the server is known to have. Until then a call would find nobody. */
  let reachable: Scope | undefined;

  const review = (): void => {
    const shouldLead = election.isLeader() && store.synced && bus.connected;
    if (shouldLead === (current !== undefined)) return;
    context.log.info(shouldLead ? 'leading' : 'standing by');
    void current?.end();
    current = shouldLead ? context.scope.child() : undefined;
    if (!current) return;
    const scope = current;
    // A process that wakes from a stall finds old calls waiting, before any timer has told it that its lease is gone.
    const isLeading = (): boolean => !scope.isOver() && election.isLeader();
    begin({
      ...context,
      scope,
      bus,
      isLeading,
      handle: (call, handler) => handle(bus, scope, call, handler, isLeading),
    });
    // It fails only with the connection, and that ends the term.
    bus.connection.flush().then(
      () => (reachable = scope),
      () => undefined,
    );
  };

  store.start();
  election.start();
  for (const source of [election, store, bus]) source.changes.on(context.scope, review);
  store.changes.on(context.scope, () => election.wake());
  context.metrics.gauge(context.scope, 'leader', '1 while this replica leads', () => Number(current !== undefined));
  context.readyWhen('elected', () =>
    (current ? current === reachable : election.hasOtherLeader()) ? undefined : 'no replica leads yet',
  );
}
