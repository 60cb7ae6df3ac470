import type { HealthEvent } from '@muster/contracts';
import { evaluateBridge, type BridgeState } from '@muster/domain/health';
import { bridgeLossIn, reportingClusters } from '@muster/domain/model';
import { Leaders, type Term } from '@muster/platform/election';
import { Emitter, type SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';

const LEASE_PREFIX = 'kube-bridge.';

/** The events in which a bridge has a say, by its cluster: all of them, and those that hold it to be gone. */
export type BridgedEvents = Readonly<Record<'all' | 'lost', SecondaryIndex<HealthEvent>>>;

export const indexByBridge = (events: Table<HealthEvent>): BridgedEvents => ({
  all: events.index(reportingClusters),
  lost: events.index((event) => (bridgeLossIn(event.conditions) ? reportingClusters(event) : [])),
});

/** Which Kubernetes bridges are there, by their leases. Each term starts counting afresh. */
export class Bridges {
  /** Fires with the key of each event that a bridge's loss or return bears on. */
  readonly changes = new Emitter<string>();
  /** By cluster. */
  readonly states = new Map<string, BridgeState>();

  constructor({ bus, scope, log }: Term, events: BridgedEvents) {
    const leaders = new Leaders(bus, scope, (name) => name.startsWith(LEASE_PREFIX));
    /** When each cluster without a lease was first seen to matter. */
    const awaited = new Map<string, number>();

    leaders.changes.on(scope, () => {
      const leased = [...leaders.all.keys()].map((name) => name.slice(LEASE_PREFIX.length));
      for (const cluster of new Set([...leased, ...events.all.terms()])) {
        const seen = leaders.all.get(LEASE_PREFIX + cluster);
        if (seen) awaited.delete(cluster);
        else if (!awaited.has(cluster)) awaited.set(cluster, leaders.watchedMs);
        const silentMs = leaders.watchedMs - (awaited.get(cluster) ?? 0);
        const hasTrouble = Boolean(seen?.lease.trouble);
        const state = evaluateBridge({ silentMs, isRenewed: false, troubledMs: 0, hasTrouble, ...seen });
        if (state === undefined || state === this.states.get(cluster)) continue;
        this.states.set(cluster, state);
        const keys = [...events[state === 'gone' ? 'all' : 'lost'].keys(cluster)];
        if (keys.length > 0)
          log.warn({ cluster, workloads: keys.length }, `a bridge is ${state === 'gone' ? 'gone' : 'back'}`);
        for (const key of keys) this.changes.emit(key);
      }
    });
  }
}
