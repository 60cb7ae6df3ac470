import type { StreamDefinition } from '@muster/contracts';
import { backoff, DAY, messageOf, MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { consume } from './consume.ts';
import { GroupCommit } from './group-commit.ts';
import { readRecord, type StoredRecord } from './records.ts';
import { openStream, RestoringError, startNextEpoch, UnusableStoreError, type StreamState } from './streams.ts';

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

/** A process's one watch on a stream: the latest record of each subject, then "synced", then every change. */
export class Watch {
  /** Fires when `synced`, `loaded` or `epoch` changes. */
  readonly changes = new Emitter();
  /** Empty until the stream has been reached. */
  epoch = '';
  /** The sinks have been given everything up to this sequence. */
  position = 0;
  /** Caught up, and following. */
  synced = false;
  /** The sinks hold a whole snapshot of this epoch, though it may be out of date. */
  loaded = false;
  /** The stream's, as of a few seconds ago at most. */
  metadata: StreamState['metadata'] = {};
  /** The process's writes to the stream. */
  readonly commits: GroupCommit;

  readonly #sinks: Sink[] = [];
  readonly #progress = new Emitter();
  #latest: Pick<StoredRecord, 'sequence' | 'time'> | undefined;
  #highestWritten = 0;
  #lastSyncedAt = 0;

  constructor(
    private readonly bus: Bus,
    readonly stream: StreamDefinition,
  ) {
    this.commits = new GroupCommit(bus);
  }

  /** Sinks must be added before `run`. */
  add(sink: Sink): void {
    this.#sinks.push(sink);
  }

  /** A write of this process, which the watch has yet to deliver, counts when looking for a rewind. */
  noteWrite(sequence: number): void {
    this.#highestWritten = Math.max(this.#highestWritten, sequence);
  }

  /** Waits until the sinks have been given the record with this sequence, which must be one that they take. */
  async reach(sequence: number): Promise<void> {
    const isThere = (): boolean => this.position >= sequence;
    if (isThere() || (await this.#progress.until(isThere, this.bus.scope.clock.timeout(REACH_TIMEOUT_MS)))) return;
    throw new MusterError('unavailable', `${this.bus.context.name} is behind the store; try again`);
  }

  /** Follows the stream through every outage. Rejects only if the store can never be used. */
  async run(): Promise<void> {
    const { scope, clock, log } = this.bus.context;
    let failures = 0;
    let wasRestoring = false;
    while (!scope.isOver() && (await this.bus.whenConnected(scope.signal))) {
      const attempt = scope.child(this.bus.scope.clock);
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
    const { epoch, lastSequence, bytes, metadata } = await this.#open();
    this.metadata = metadata;
    const isTooLate = this.loaded && this.bus.context.clock.now() - this.#lastSyncedAt > TOMBSTONE_RETENTION_MS / 2;
    if (epoch !== this.epoch || isTooLate) this.#reset(epoch);
    // Another process may be the one to notice a rewind.
    attempt.every(EPOCH_CHECK_MS, () => {
      const known = this.metadata;
      openStream(this.bus, this.stream).then(
        (state) => {
          if (this.metadata === known) this.metadata = state.metadata;
          if (state.epoch !== epoch) void attempt.end();
        },
        () => undefined,
      );
    });
    const catchingUp = attempt.child();
    if (!this.loaded && bytes > LARGE_BYTES) await waitForSnapshotSlot(this.bus, catchingUp);
    await consume(this.bus, attempt, {
      stream: this.stream,
      filters: this.#sinks.map(({ prefix }) => `${prefix}>`),
      from: this.loaded ? this.position + 1 : 'latest',
      failures,
      onRecord: (record) => this.#take(record),
      onCaughtUp: () => {
        void catchingUp.end();
        this.#advance(lastSequence);
        this.bus.context.log.debug({ stream: this.stream.name }, 'in step with the store');
        this.synced = this.loaded = true;
        this.changes.emit();
      },
    });
  }

  async #open(): Promise<StreamState> {
    const state = await openStream(this.bus, this.stream);
    if (state.epoch !== this.epoch || !(await this.#wasRewound(state))) return state;
    return startNextEpoch(this.bus, this.stream, state.epoch);
  }

  async #wasRewound({ lastSequence }: StreamState): Promise<boolean> {
    if (lastSequence < Math.max(this.position, this.#highestWritten)) return true;
    // It may have grown again since, and then another record has the sequence of the last one seen.
    const stored = this.#latest && (await readRecord(this.bus, this.stream, { seq: this.#latest.sequence }));
    return stored !== undefined && stored.time !== this.#latest?.time;
  }

  #reset(epoch: string): void {
    if (this.epoch !== '') {
      this.bus.context.log.warn(
        { stream: this.stream.name, epoch },
        'the store is not the one last seen; reading it anew',
      );
    }
    this.epoch = epoch;
    this.loaded = false;
    this.position = this.#highestWritten = 0;
    this.#latest = undefined;
    for (const sink of this.#sinks) sink.clear();
    this.changes.emit();
  }

  #take(record: StoredRecord): void {
    // A snapshot that broke off starts over.
    if (record.sequence <= this.position) return;
    this.#latest = { sequence: record.sequence, time: record.time };
    try {
      for (const sink of this.#sinks) if (record.key.startsWith(sink.prefix)) sink.take(record);
    } catch (error) {
      // Going back for it would fail the same way, and hold up every record after it.
      this.bus.context.log.error({ err: error, key: record.key }, 'cannot take in a record');
    }
    this.#advance(record.sequence);
  }

  #advance(sequence: number): void {
    this.position = Math.max(this.position, sequence);
    this.#progress.emit();
  }
}
