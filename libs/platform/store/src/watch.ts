import type { StreamDefinition } from '@muster/contracts';
import { backoff, DAY, messageOf, MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { consume } from './consume.ts';
import { GroupCommit } from './group-commit.ts';
import { HighWater } from './high-water.ts';
import { readJournalEnd } from './journal/batch.ts';
import { JournalReader } from './journal/reader.ts';
import { readRange, selectRange, type Range } from './range.ts';
import type { StoredRecord } from './records.ts';
import {
  openStream,
  RestoringError,
  startNextEpoch,
  streamInfo,
  UnusableStoreError,
  type StreamState,
} from './streams.ts';

/** How long the end of a record stays in its stream. Whoever was away for longer must start afresh. */
export const TOMBSTONE_RETENTION_MS = DAY;

const EPOCH_CHECK_MS = 5000;
const REACH_TIMEOUT_MS = 5000;
/** NATS sends up to 32 MB ahead for each consumer, and cuts off a client that is 64 MB behind in all. */
const LARGE_BYTES = 16 * 2 ** 20;

const largeSnapshots = new WeakMap<Bus, Promise<unknown>>();

/** Waits until no other large snapshot comes over this connection, and holds up the next until the scope ends. */
async function waitForSnapshotSlot(bus: Bus, scope: Scope): Promise<void> {
  const earlier = largeSnapshots.get(bus);
  largeSnapshots.set(bus, Promise.all([earlier, new Promise<void>((resolve) => scope.defer(resolve))]));
  await earlier;
}

/** Takes the records whose subjects start with its prefix. */
export interface Sink {
  readonly prefix: string;
  take(record: StoredRecord): void;
  /** Forget everything: a new snapshot follows. */
  clear(): void;
}

export interface WatchOptions {
  /** False for one that keeps a place in a stream's history, and so must see no record before the history has it. */
  readonly followsJournal?: boolean;
  /** False for one that neither calls `read` nor looks at the journal's tail. */
  readonly keepsTail?: boolean;
}

/**
 * A process's one watch on a stream: the latest record of each subject, then "synced", then every change. If the stream
 * has a journal, the changes come from there: sooner, and many to a message.
 */
export class Watch {
  /** Fires when `synced`, `loaded` or `epoch` changes. */
  readonly changes = new Emitter();
  /** Empty until the stream has been reached. */
  epoch = '';
  /** When the stream of that epoch was made. */
  createdAt = 0;
  /** The sinks have been given everything up to this sequence. */
  position = 0;
  /** Caught up, and following. */
  synced = false;
  /** The sinks hold a whole snapshot of this epoch, though it may be out of date. */
  loaded = false;
  /** It has followed another epoch before this one. */
  wasReplaced = false;
  /** The stream's, as of a few seconds ago at most. */
  metadata: StreamState['metadata'] = {};
  /** The process's writes to the stream. */
  readonly commits: GroupCommit;
  /** Those under way. The watch often delivers one ahead of its acknowledgement, and then it need not be decoded. */
  readonly unconfirmed = new Map<string, Pick<StoredRecord, 'data' | 'value'>>();
  readonly journal: JournalReader | undefined;

  readonly #sinks: Sink[] = [];
  readonly #progress = new Emitter();
  readonly #highWater: HighWater;
  #attempt: Scope | undefined;
  #lastSyncedAt = 0;

  constructor(
    private readonly bus: Bus,
    readonly stream: StreamDefinition,
    { followsJournal = true, keepsTail = true }: WatchOptions,
  ) {
    this.commits = new GroupCommit(bus);
    this.journal = stream.journal && followsJournal ? new JournalReader(bus, this, keepsTail) : undefined;
    this.#highWater = new HighWater(bus, stream);
  }

  /** Sinks must be added before `run`. */
  add(sink: Sink): void {
    this.#sinks.push(sink);
  }

  /** A write of this process, which the watch has yet to deliver, counts when looking for a rewind. */
  noteWrite(sequence: number): void {
    this.#highWater.reach(sequence);
  }

  /** Waits until the sinks have been given the record with this sequence, which must be one that they take. */
  async reach(sequence: number): Promise<void> {
    const isThere = (): boolean => this.position >= sequence;
    if (isThere() || (await this.#progress.until(isThere, this.bus.scope.clock.timeout(REACH_TIMEOUT_MS)))) return;
    throw new MusterError('unavailable', `${this.bus.context.name} is behind the store; try again`);
  }

  /** Asks the store, which may be ahead of the watch. */
  async lastSequence(): Promise<number> {
    const [{ state }, journalEnd] = await Promise.all([
      streamInfo(this.bus, this.stream),
      this.journal ? readJournalEnd(this.bus, this.epoch) : 0,
    ]);
    return Math.max(state.last_seq, journalEnd);
  }

  /** As `readRange`, and never short of what the watch has had. */
  async read(range: Omit<Range, 'stream'> & { readonly from: number }): Promise<StoredRecord[]> {
    const recent = selectRange(this.journal?.tail.records(range.from) ?? [], range);
    const stored = await readRange(this.bus, { ...range, stream: this.stream });
    const end = stored.at(-1)?.sequence ?? 0;
    return [...stored, ...recent.filter(({ sequence }) => sequence > end)].slice(0, range.limit);
  }

  /** Has it look at the stream anew, as after a lost connection. */
  reopen(): void {
    void this.#attempt?.end();
  }

  /** Gives the sinks those of the records that they have not had. */
  take(records: readonly StoredRecord[]): void {
    for (const record of records) {
      if (record.sequence <= this.position) continue;
      try {
        for (const sink of this.#sinks) if (record.key.startsWith(sink.prefix)) sink.take(record);
      } catch (error) {
        // Going back for it would fail the same way, and hold up every record after it.
        this.bus.context.log.error({ err: error, key: record.key }, 'cannot take in a record');
      }
      this.position = record.sequence;
    }
    this.#progress.emit();
  }

  /** Follows the stream through every outage. Rejects only if the store can never be used. */
  async run(): Promise<void> {
    const { scope, clock, log } = this.bus.context;
    let failures = 0;
    let wasRestoring = false;
    while (!scope.isOver() && (await this.bus.whenConnected(scope.signal))) {
      const attempt = (this.#attempt = scope.child(this.bus.scope.clock));
      try {
        await this.#follow(attempt, failures);
      } catch (error) {
        if (error instanceof UnusableStoreError) throw error;
        failures = this.synced ? 1 : failures + 1;
        const isNews = failures === 1 || (error instanceof RestoringError && !wasRestoring);
        wasRestoring = error instanceof RestoringError;
        if (this.bus.connected && !scope.isOver()) {
          const facts = { stream: this.stream.name, reason: messageOf(error) };
          log[isNews ? 'warn' : 'debug'](facts, 'cannot follow the store; trying again');
        }
      } finally {
        void attempt.end();
      }
      if (this.synced) this.#lastSyncedAt = clock.now();
      this.synced = false;
      this.changes.emit();
      await this.bus.scope.sleep(backoff(failures, 50, 1000));
    }
  }

  async #follow(attempt: Scope, failures: number): Promise<void> {
    const { epoch, createdAt, lastSequence, bytes, metadata } = await this.#open();
    this.createdAt = createdAt;
    this.metadata = metadata;
    const isTooLate = this.loaded && this.bus.context.clock.now() - this.#lastSyncedAt > TOMBSTONE_RETENTION_MS / 2;
    if (epoch !== this.epoch || isTooLate) this.#reset(epoch);
    attempt.every(EPOCH_CHECK_MS, () => void this.#check(attempt).catch(() => undefined));

    const catchingUp = attempt.child();
    if (!this.loaded && bytes > LARGE_BYTES) await waitForSnapshotSlot(this.bus, catchingUp);
    await consume(this.bus, this.journal ? catchingUp : attempt, {
      stream: this.stream,
      filters: this.#sinks.map(({ prefix }) => `${prefix}>`),
      from: this.loaded ? Math.min(this.position, lastSequence) + 1 : 'latest',
      failures,
      onRecord: (record) => {
        this.#highWater.see(record);
        this.take([record]);
      },
      onCaughtUp: () => {
        void catchingUp.end();
        this.#highWater.reach(lastSequence);
        this.position = Math.max(this.position, lastSequence);
        this.#progress.emit();
        if (!this.journal) this.#setSynced();
      },
    });
    if (!attempt.isOver()) await this.journal?.follow(attempt, failures, () => this.#setSynced());
  }

  #setSynced(): void {
    this.bus.context.log.debug({ stream: this.stream.name }, 'in step with the store');
    this.synced = this.loaded = true;
    this.changes.emit();
  }

  async #open(): Promise<StreamState> {
    const journal = await this.journal?.open();
    const state = await this.#highWater.open();
    if (state.epoch !== this.epoch || !(state.wasRewound || journal?.wasRewound)) return state;
    return startNextEpoch(this.bus, this.stream, state.epoch);
  }

  /** Another process may be the one to notice a rewind. And a record that went past the journal shows only here. */
  async #check(attempt: Scope): Promise<void> {
    const { epoch, metadata: known } = this;
    // Opening a stream also gives it the replicas that it lacks.
    if (this.stream.journal) await openStream(this.bus, this.stream.journal);
    const state = await openStream(this.bus, this.stream);
    if (this.metadata === known) this.metadata = state.metadata;
    const mayBeBypassed = this.journal && this.synced && state.lastSequence > this.position;
    const isBypassed = mayBeBypassed && state.lastSequence > (await readJournalEnd(this.bus, epoch));
    if (state.epoch !== epoch || isBypassed) await attempt.end();
  }

  #reset(epoch: string): void {
    if (this.epoch !== '') {
      this.wasReplaced = true;
      this.bus.context.log.warn(
        { stream: this.stream.name, epoch },
        'the store is not the one last seen; reading it anew',
      );
    }
    this.epoch = epoch;
    this.loaded = false;
    this.position = 0;
    this.#highWater.clear();
    this.journal?.clear();
    for (const sink of this.#sinks) sink.clear();
    this.changes.emit();
  }
}
