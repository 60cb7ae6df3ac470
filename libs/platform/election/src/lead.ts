import { callsTo } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import { handle, type Bus, type Responder } from '@muster/platform/nats';
import type { Scope } from '@muster/platform/runtime';
import { StoreFullError, type Store } from '@muster/platform/store';
import { Election } from './election.ts';
import type { Peer } from './peer.ts';

/** An unbroken stretch as the leader, in step with the store. All that is tied to its scope stops when it ends. */
export interface Term extends Responder {
  /** False as soon as the lease has run out, which may be before the scope ends. */
  isLeading(): boolean;
}

interface LeadOptions {
  /** For a service that has a leader for each of something, such as a cluster: which. */
  readonly electionKey?: string;
  readonly peer?: Peer;
  /** Answers the calls that need no room while the store is too full for anyone to lead. All others are refused. */
  readonly whileFull?: (responder: Responder) => void;
}

/**
 * Starts the store, and calls `begin` each time this replica becomes the leader. Whatever `begin` builds it must build
 * from the tables, so a restart, a takeover, a reconnect and a new store all take the same path. It must not
 * go through a table in one stretch, which could outlast the lease: see `inSlices`. The replica is ready once it settles.
 */
export function lead(
  store: Store,
  begin: (term: Term) => Promise<void> | void,
  { electionKey, peer, whileFull }: LeadOptions = {},
): void {
  const { bus } = store;
  const { context } = bus;
  const election = new Election(bus, () => store.synced, electionKey, peer);
  let current: Scope | undefined;
  /** The latest term whose subscriptions the server is known to have. Until then a call would find nobody. */
  let reachable: Scope | undefined;

  let full: Scope | undefined;

  const reasonNotToLead = (): string => {
    if (!bus.connected) return 'the connection to NATS was lost';
    if (!store.synced) return 'it is not in step with the store';
    if (election.failure !== undefined) return messageOf(election.failure);
    return 'its lease ran out, since this process or NATS stalled for seconds; give them more CPU, or a faster disk';
  };

  const reviewRoom = (): void => {
    const isFull = !current && store.synced && election.failure instanceof StoreFullError;
    if (isFull === (full !== undefined)) return;
    void full?.end();
    full = isFull ? context.scope.child() : undefined;
    if (full) refuseCalls(bus, full, whileFull);
  };

  const review = (): void => {
    const shouldLead = election.isLeader() && store.synced && bus.connected;
    if (shouldLead === (current !== undefined)) return;
    if (shouldLead) context.log.info('leading');
    else context.log.warn({ reason: reasonNotToLead() }, 'standing by');
    void current?.end();
    current = shouldLead ? context.scope.child() : undefined;
    if (!current) return;
    const scope = current;
    // A process that wakes from a stall finds old calls waiting, before any timer has told it that its lease is gone.
    const isLeading = (): boolean => !scope.isOver() && election.isLeader();
    const begun = begin({
      ...context,
      scope,
      bus,
      isLeading,
      handle: (call, handler) => handle(bus, scope, call, handler, isLeading),
    });
    Promise.resolve(begun)
      .then(async () => {
        if (scope.isOver()) return;
        // It fails only with the connection, and that ends the term.
        await bus.connection.flush().then(
          () => (reachable = scope),
          () => undefined,
        );
      })
      .catch(context.exit);
  };

  store.start();
  election.start();
  for (const source of [election, store, bus])
    for (const step of [review, reviewRoom]) source.changes.on(context.scope, step);
  store.changes.on(context.scope, () => election.wake());
  context.metrics.gauge(context.scope, 'leader', '1 while this replica leads', () => Number(current !== undefined));
  context.readyWhen('elected', () => {
    if (current ? current === reachable : election.hasOtherLeader()) return undefined;
    return messageOf(election.failure ?? 'no replica leads yet');
  });
}

/** With nobody to answer, a caller would be told that the service is not running. */
function refuseCalls(bus: Bus, scope: Scope, whileFull: LeadOptions['whileFull']): void {
  const answered = new Set<string>();
  whileFull?.({
    ...bus.context,
    scope,
    bus,
    handle(call, handler) {
      answered.add(call.method);
      handle(bus, scope, call, handler);
    },
  });
  for (const call of callsTo(bus.context.name)) {
    if (!answered.has(call.method)) handle(bus, scope, call, () => Promise.reject(new StoreFullError()));
  }
}
