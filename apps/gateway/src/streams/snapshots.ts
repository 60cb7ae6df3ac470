import type { HealthEvent } from '@muster/contracts';
import { inSlices, type Scope } from '@muster/platform/runtime';
import { matches, type Filter } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { byWorkload, type HealthView } from '../views/health.ts';
import { NO_CURSOR } from './cursor.ts';
import { frame } from './event-stream.ts';

/** Enough to fill a write. */
const PART_EVENTS = 128;

/** It keeps its frames once they have been made for one of several watchers. */
type Part = { readonly events: readonly HealthEvent[]; bytes?: Buffer };

/** The workloads that match a filter. They are read in slices, and kept up until the scope ends. */
class Snapshot {
  users = 0;
  readonly read: Promise<void>;
  readonly #events = new Map<string, HealthEvent>();
  #parts: readonly Part[] = [];
  #hasChanged = false;

  constructor(
    readonly scope: Scope,
    health: HealthView,
    private readonly filter: Filter,
  ) {
    const { table } = health;
    table.changes.on(scope, ({ key, current }) => this.#set(key, current));
    this.read = inSlices(scope, [...health.list(filter).keys], (key) => this.#set(key, table.get(key)));
  }

  /** As of this moment. */
  frames(): Iterable<Buffer> {
    if (this.#hasChanged) this.#divide();
    return lazily(this.#parts, (part) => {
      const bytes = part.bytes ?? Buffer.concat(part.events.map((event) => frame('health', event, NO_CURSOR)));
      if (this.users > 1) part.bytes = bytes;
      return bytes;
    });
  }

  #divide(): void {
    const sorted = [...this.#events.values()].sort(byWorkload);
    this.#parts = Array.from({ length: Math.ceil(sorted.length / PART_EVENTS) }, (_, index) => {
      const [known, events] = [this.#parts[index], sorted.slice(index * PART_EVENTS, (index + 1) * PART_EVENTS)];
      const isKnown = known?.events.length === events.length && known.events.every((event, at) => event === events[at]);
      return isKnown ? known : { events };
    });
    this.#hasChanged = false;
  }

  #set(key: string, event: HealthEvent | undefined): void {
    if (event && matches(this.filter, event)) this.#events.set(key, event);
    else if (!this.#events.delete(key)) return;
    this.#hasChanged = true;
  }
}

/** Watchers with the same filter that begin together share the reading and the encoding of their snapshots. */
export class Snapshots {
  readonly #byFilter = new Map<string, Snapshot>();

  constructor(
    private readonly scope: Scope,
    private readonly health: HealthView,
  ) {}

  /** It is up to date for as long as `user` lasts, which must end if the store is read anew. */
  async of(user: Scope, filter: Filter): Promise<Pick<Snapshot, 'frames'>> {
    const key = JSON.stringify(filter);
    const snapshot = this.#byFilter.get(key) ?? new Snapshot(this.scope.child(), this.health, filter);
    this.#byFilter.set(key, snapshot);
    snapshot.users++;
    user.defer(() => {
      if (--snapshot.users > 0) return;
      this.#byFilter.delete(key);
      void snapshot.scope.end();
    });
    await snapshot.read;
    return snapshot;
  }
}
