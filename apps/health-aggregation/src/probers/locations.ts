import { randomUUID } from 'node:crypto';
import { HOUR, MusterError, SECOND } from '@muster/contracts/core';
import type { Locations, LocationState } from '@muster/domain/health';
import { Deadlines, Emitter, type Scope } from '@muster/platform/runtime';

/** After this much silence the other replicas take over a replica's work. */
const REPLICA_MS = 3 * SECOND;
/** After this much a location has no vote. It leaves its only replica time to restart. */
const SILENT_MS = 10 * SECOND;
/** After this much it no longer counts among "every location". */
const RETIRED_MS = HOUR;
const MOST_REPLICAS = 256;

interface Location {
  /** When each was last heard. */
  readonly replicas: Map<string, number>;
  /** The replicas in the order in which they share the shards. */
  order: readonly string[];
  session: string;
  heardAt: number;
}

/** Which probers are there. Each term starts afresh, and times are on its listening clock. It does no I/O. */
export class ProberLocations implements Locations {
  /** Fires with a location whose state has changed, or without one when all that were never heard have. */
  readonly changes = new Emitter<string | undefined>();
  readonly #locations = new Map<string, Location>();
  readonly #deadlines: Deadlines<string | undefined>;

  constructor(
    scope: Scope,
    private readonly now: () => number,
  ) {
    this.#deadlines = new Deadlines<string | undefined>(scope, (name) => this.#review(name), now);
    this.#deadlines.set(undefined, SILENT_MS);
  }

  get live(): string[] {
    return [...this.#locations.keys()].filter((name) => this.stateOf(name) === 'live');
  }

  /** Not every replica has had time for a heartbeat. */
  get isNew(): boolean {
    return this.now() < REPLICA_MS;
  }

  stateOf(name: string): LocationState {
    const heardAt = this.#locations.get(name)?.heardAt;
    const silentMs = this.now() - (heardAt ?? 0);
    if (silentMs < SILENT_MS) return heardAt === undefined ? 'awaited' : 'live';
    return silentMs < RETIRED_MS ? 'silent' : 'retired';
  }

  /** The replica that checks a shard, if it has been heard just now. */
  ownerOf(name: string, shard: number): string | undefined {
    const { order = [], replicas } = this.#locations.get(name) ?? {};
    const owner = order[shard % order.length] ?? '';
    return this.now() < (replicas?.get(owner) ?? -Infinity) + REPLICA_MS ? owner : undefined;
  }

  sessionOf(name: string): string | undefined {
    return this.stateOf(name) === 'live' ? this.#locations.get(name)?.session : undefined;
  }

  hear(name: string, replica: string): void {
    const [now, wasLive] = [this.now(), this.stateOf(name) === 'live'];
    const location: Location = this.#locations.get(name) ?? {
      replicas: new Map(),
      order: [],
      session: '',
      heardAt: now,
    };
    this.#locations.set(name, location);
    const { replicas } = location;
    for (const [other, heardAt] of replicas) if (now >= heardAt + REPLICA_MS) replicas.delete(other);
    const isNew = !replicas.has(replica);
    if (isNew && replicas.size >= MOST_REPLICAS)
      throw new MusterError(
        'unavailable',
        `the location ${name} has ${MOST_REPLICAS} probers, which is the most; stop one`,
      );
    replicas.set(replica, (location.heardAt = now));
    if (isNew || replicas.size !== location.order.length)
      [location.order, location.session] = [[...replicas.keys()].sort(), randomUUID()];
    this.#deadlines.set(name, now + SILENT_MS);
    if (!wasLive) this.changes.emit(name);
  }

  #review(name: string | undefined): void {
    const retiredAt = (this.#locations.get(name ?? '')?.heardAt ?? 0) + RETIRED_MS;
    if (this.now() < retiredAt) this.#deadlines.set(name, retiredAt);
    this.changes.emit(name);
  }
}
