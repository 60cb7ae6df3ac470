import { JOURNAL_SUBJECT, JournalBatch } from '@muster/contracts';
import { isSame, MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import type { Context } from '@muster/platform/runtime';
import { appendRecord, type StoredRecord } from '../records.ts';
import type { Table } from '../table.ts';
import type { Watch } from '../watch.ts';
import { Projector } from './projector.ts';
import type { JournalReader } from './reader.ts';

/** What a message takes besides its keys and records, with room to spare, and what each record adds. */
const OVERHEAD_BYTES = { message: 512, record: 8 };
const LARGEST_BATCH_BYTES = 512 * 1024;

/** Whoever leads, for as long as the scope lasts. */
export type Leader = Context & Readonly<{ bus: Bus; isLeading(): boolean }>;

interface Staged extends StoredRecord {
  readonly data: Uint8Array;
  readonly value: unknown;
}

/** The records of one write, and all who wait for it. */
class Group {
  readonly records: Staged[] = [];
  /** The latest of each key. One map for all groups would keep their records from the young generation's collector. */
  readonly latest = new Map<string, unknown>();
  bytes = 0;
  settle!: (failure?: Error) => void;
  readonly stored = new Promise<void>((resolve, reject) => {
    this.settle = (failure) => (failure ? reject(failure) : resolve());
  });

  constructor(readonly first: number) {
    this.stored.catch(() => undefined);
  }

  /** Were the group to reach the old generation, it would pull its records after it. */
  release(): void {
    this.records.length = 0;
    this.latest.clear();
  }
}

/**
 * Stores records with a group commit: one message of the journal holds all that was put while the last was under way.
 * Each is a compare-and-set on the journal's last sequence, which fences any other writer. A table shows a record only
 * once it is stored. If a write fails, all that was put since is dropped, as it may rest on that.
 */
export class JournalWriter {
  readonly #reader: JournalReader;
  readonly #projector: Projector;
  /** Oldest first. The first may be under way. */
  #groups: Group[] = [];
  #underWay: Group | undefined;
  /** The journal's last sequence when the first of them was begun. */
  #expected = 0;
  /** Until a write has succeeded, an earlier one may yet land: a former leader's, or one that got no answer. */
  #isFenced = false;

  /** The watch must be in step with the store. */
  constructor(
    private readonly leader: Leader,
    private readonly watch: Watch,
  ) {
    if (!watch.journal) throw new Error(`this watch on ${watch.stream.name} follows no journal`);
    this.#reader = watch.journal;
    this.#projector = new Projector(leader, watch, this.#reader, () => this.stored());
    this.#openGroup();
  }

  /** The record as it will be once all that has been put is stored. */
  get<T>(table: Table<T>, key: string): T | undefined {
    let staged: T | undefined;
    for (const { latest } of this.#groups) staged = (latest.get(key) as T | undefined) ?? staged;
    if (staged === undefined) return table.get(key);
    return table.collection.isFinal?.(staged) ? undefined : staged;
  }

  /** `previous` is what `get` has just given. The caller must wait for `stored`, in the same turn, before it tells anyone. */
  put<T>(table: Table<T>, key: string, value: T, previous: T | undefined): void {
    const data = table.collection.codec.encode(value);
    const bytes = key.length + data.length + OVERHEAD_BYTES.record;
    const room = (this.leader.bus.connection.info?.max_payload ?? Infinity) - OVERHEAD_BYTES.message;
    if (bytes > room) throw new MusterError('invalid', `the record ${key} is too large for NATS; make it smaller`);
    let group = this.#groups.at(-1);
    const isFull = group && group.bytes + bytes > Math.min(room, LARGEST_BATCH_BYTES);
    if (!group || group === this.#underWay || isFull) group = this.#openGroup();
    const sequence = group.first + group.records.length;
    group.records.push({ key, sequence, time: this.leader.clock.now(), data, value, previous });
    group.bytes += bytes;
    group.latest.set(key, value);
  }

  /** Settles once all that has been put is on disk, and what `get` has given is known to be the latest. */
  stored(): Promise<void> {
    return this.#groups.at(-1)?.stored ?? (this.#isFenced ? Promise.resolve() : this.#openGroup().stored);
  }

  /** Stores what `decide` makes of the record, unless that is the same or nothing. */
  async update<T>(
    table: Table<T>,
    key: string,
    decide: (current: T | undefined) => T | undefined,
  ): Promise<T | undefined> {
    const current = this.get(table, key);
    const next = decide(current);
    if (next !== undefined && (table.isDamaged(key) || !isSame(next, current))) this.put(table, key, next, current);
    await this.stored();
    return next;
  }

  #openGroup(): Group {
    const last = this.#groups.at(-1);
    const group = new Group(last ? last.first + last.records.length : this.watch.position + 1);
    this.#groups.push(group);
    if (last) return group;
    this.#expected = this.#reader.sequence;
    // What has arrived together is stored together.
    setImmediate(() => void this.#writeAll());
    return group;
  }

  async #writeAll(): Promise<void> {
    try {
      for (let group = this.#groups[0]; group; group = this.#groups[0]) {
        await this.#write(group);
        this.#groups.shift();
        this.#isFenced = true;
        group.settle();
        group.release();
      }
    } catch (error) {
      this.#isFenced = false;
      for (const group of this.#groups.splice(0)) group.settle(error as Error);
    } finally {
      this.#underWay = undefined;
    }
  }

  async #write(group: Group): Promise<void> {
    const { bus, clock } = this.leader;
    await this.#projector.whenNear();
    this.#requireLead();
    this.#underWay = group;
    const { first, records } = group;
    const content = {
      epoch: this.watch.epoch,
      first,
      projected: this.#projector.position,
      keys: records.map(({ key }) => key),
      records: records.map(({ data }) => data),
    };
    const sent = (this.#reader.sent = { data: JournalBatch.encode(content), content, records });
    const sequence = await appendRecord(bus, JOURNAL_SUBJECT, sent.data, this.#expected);
    if (sequence === undefined)
      throw new MusterError('unavailable', 'another write to the journal came first; try again');
    this.#requireLead();
    this.#reader.take({ key: JOURNAL_SUBJECT, sequence, time: clock.now(), data: sent.data });
    this.#reader.sent = undefined;
    this.#expected = sequence;
  }

  #requireLead(): void {
    if (!this.leader.isLeading())
      throw new MusterError('unavailable', `${this.leader.name} is handing over; try again`);
  }
}
