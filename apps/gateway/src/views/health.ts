import { healthEvents, type HealthEvent } from '@muster/contracts';
import { compareText, foldService } from '@muster/contracts/core';
import { isGap } from '@muster/domain/health';
import type { Clock, SecondaryIndex } from '@muster/platform/runtime';
import {
  decodeRecord,
  firstSequenceAt,
  Retention,
  type Change,
  type Store,
  type Table,
  type Watch,
} from '@muster/platform/store';
import { matches, type Filter } from '../filters.ts';
import { Broadcaster } from '../streams/broadcaster.ts';
import { formatCursor } from '../streams/cursor.ts';
import { frame } from '../streams/event-stream.ts';
import { flagged } from '../streams/gaps.ts';
import { Finder } from './finder.ts';
import { Query } from './query.ts';
import { StateCounts } from './states.ts';

/** The narrowest first. */
const INDEXED = ['workload', 'agent', 'service'] as const;

export const byWorkload = (a: HealthEvent, b: HealthEvent): number =>
  compareText(a.namespace, b.namespace) || compareText(a.workload, b.workload);

export interface StoredEvent {
  readonly key: string;
  readonly sequence: number;
  /** When it was stored, in milliseconds. */
  readonly time: number;
  readonly event: HealthEvent;
}

/** A part of the stream. */
export interface EventPage {
  readonly events: readonly StoredEvent[];
  /** The sequence of its last record, or 0 if it has none. */
  readonly end: number;
  readonly reachesPresent: boolean;
}

/** The health of workloads: the latest from memory, and the past from the store. */
export class HealthView {
  readonly table: Table<HealthEvent>;
  readonly watch: Watch;
  readonly feed: Broadcaster;
  readonly states: StateCounts;
  readonly clock: Clock;
  /** The sequence of the latest health event. The watch's position also counts service totals. */
  lastChange = 0;
  readonly #indexes: Record<(typeof INDEXED)[number], SecondaryIndex<HealthEvent>>;
  readonly #finder: Finder<HealthEvent>;
  #syncLostAt: number | undefined;

  constructor(private readonly store: Store) {
    const { scope } = store.bus.context;
    this.clock = scope.clock;
    this.table = store.table(healthEvents);
    this.watch = this.table.watch;
    this.feed = new Broadcaster(scope, [this.watch]);
    this.states = this.table.attach(new StateCounts());
    this.#indexes = {
      workload: this.table.index(({ workload }) => [workload]),
      agent: this.table.index(({ agent }) => [agent]),
      service: this.table.index(({ service }) => [foldService(service)]),
    };
    this.#finder = new Finder(this.table, (event) => event);
    this.table.changes.on(scope, (change) => this.#publish(change));
    this.watch.changes.on(scope, () => {
      this.#syncLostAt = this.watch.synced ? undefined : (this.#syncLostAt ?? this.clock.now());
    });
  }

  list(filter: Filter): Query<HealthEvent, HealthEvent> {
    const field = INDEXED.find((each) => filter[each] !== undefined);
    const term = field === 'service' ? foldService(filter.service ?? '') : (filter[field ?? 'workload'] ?? '');
    return new Query(
      this.store,
      this.table,
      field ? this.#indexes[field].keys(term) : this.#finder.candidates(filter),
      (event) => (matches(filter, event) ? event : undefined),
      byWorkload,
    );
  }

  /** So close to its workload's latest event that the history has its predecessor, even if this view trails, but for a trim. */
  isRecent(key: string, { uid, revision }: HealthEvent): boolean {
    const latest = this.table.get(key);
    return this.watch.synced && latest?.uid === uid && latest.revision - revision < healthEvents.stream.history / 2;
  }

  /** By default the cursor dates from when this view was last known to be up to date. */
  cursorAt(sequence: number, issuedAt = this.#syncLostAt ?? this.clock.now()): string {
    return formatCursor({ epoch: this.watch.epoch, sequence, issuedAt });
  }

  /** What the store still has on these subjects, oldest first. */
  async read(subjects: readonly string[], from = 1, limit = Infinity): Promise<EventPage> {
    const { bus } = this.store;
    const records = await this.watch.read({ filters: subjects, from, limit });
    const events = records.flatMap(({ key, sequence, time, data }) => {
      const event = data && decodeRecord(bus, healthEvents, key, data);
      return event ? [{ key, sequence, time, event }] : [];
    });
    return { events, end: records.at(-1)?.sequence ?? 0, reachesPresent: records.length < limit };
  }

  firstSequenceAt(time: Date): Promise<number> {
    return firstSequenceAt(this.store.bus, { stream: healthEvents.stream, filters: [`${healthEvents.prefix}>`] }, time);
  }

  retention(): Promise<Retention> {
    return Retention.of(this.store.bus, healthEvents.stream);
  }

  /** Returns once this view shows all that the store has now. */
  async catchUp(): Promise<void> {
    await this.watch.reach(await this.watch.lastSequence());
  }

  #publish({ sequence, previous, current, final }: Change<HealthEvent>): void {
    const event = current ?? final;
    if (!event) return;
    this.lastChange = sequence;
    let bytes: Buffer | undefined;
    this.feed.publish(event, previous, {
      sequence,
      frameFor: (filter) =>
        matches(filter, event) || (previous && matches(filter, previous))
          ? (bytes ??= frame('health', flagged(event, isGap(previous, event)), this.cursorAt(sequence)))
          : undefined,
    });
  }
}
