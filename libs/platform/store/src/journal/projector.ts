import { once } from 'node:events';
import { PROJECTION_BATCH } from '@muster/contracts';
import { backoff, messageOf, MusterError, SECOND } from '@muster/contracts/core';
import { Emitter, RateLimiter, type Scope } from '@muster/platform/runtime';
import { migrate } from '../migrate.ts';
import { appendRecords, LARGEST_ATOMIC_BATCH, RefusedWriteError } from '../records.ts';
import { startNextEpoch } from '../streams.ts';
import type { Watch } from '../watch.ts';
import { readJournalEnd, type JournalRecord } from './batch.ts';
import { compareWithStream } from './compare.ts';
import type { JournalReader } from './reader.ts';
import { Trimmer } from './trimmer.ts';
import type { Leader } from './writer.ts';

/** In records. Past it the journal waits. */
const LARGEST_LAG = 2 * PROJECTION_BATCH;
const LONGEST_WAIT_MS = 5 * SECOND;
/** For the last records, when the term is over. A store that does not answer must not hold up an exit. */
const FINISH_MS = SECOND;
/** Of writes that are not full. Each costs NATS several syncs, which the journal's would queue behind. */
const SMALL_WRITES = { perSecond: 10, burst: 20 };
/** After a write of so many records, the next waits this long to fill up. */
const STORM = { records: 1000, pauseMs: 200 };

/**
 * Copies the journal's records to their own stream, in order. Each write names the sequence before it, so a record is
 * stored once, under the sequence that the journal gave it, however many leaders try.
 */
export class Projector {
  /** The stream is known to hold every record up to this sequence. */
  position: number;
  readonly #scope: Scope;
  readonly #progress = new Emitter();
  #state: 'migrating' | 'copying' | 'displaced' = 'migrating';
  #failure: unknown;
  /** In records. */
  #largestWrite = PROJECTION_BATCH;
  #lastWrite = 0;

  constructor(
    private readonly leader: Leader,
    private readonly watch: Watch,
    private readonly reader: JournalReader,
    /** Settles once no write to the journal is under way. */
    private readonly writesEnded: () => Promise<void>,
  ) {
    const { bus, scope, metrics } = leader;
    this.#scope = scope.child(bus.scope.clock);
    this.position = (reader.tail.batches[0]?.first ?? watch.position + 1) - 1;
    reader.arrivals.on(scope, () => this.#progress.emit());
    metrics.gauge(scope, 'projection_lag', 'Health events that MUSTER_HEALTH has yet to get', () => this.#lag);
    const running = this.#run();
    this.#scope.defer(() => Promise.race([running, once(bus.scope.clock.timeout(FINISH_MS), 'abort')]));
  }

  /** Waits until the journal may take another batch. */
  async whenNear(): Promise<void> {
    const isNear = (): boolean => this.#state === 'copying' && this.#lag < LARGEST_LAG;
    if (isNear()) return;
    const isSettled = (): boolean => isNear() || this.#state === 'displaced' || this.#failure !== undefined;
    await this.#progress.until(isSettled, this.#scope.clock.timeout(LONGEST_WAIT_MS));
    if (isNear()) return;
    if (this.#failure instanceof MusterError) throw this.#failure;
    throw new MusterError('unavailable', `${this.watch.stream.name} is not keeping up with the journal; check on NATS`);
  }

  get #lag(): number {
    return Math.max(0, this.watch.position - this.position);
  }

  async #run(): Promise<void> {
    const { bus, log } = this.leader;
    const trimmer = new Trimmer(bus);
    const limiter = new RateLimiter(this.#scope, SMALL_WRITES);
    for (let failures = 1; !this.#scope.isOver(); failures++) {
      try {
        if (this.#state === 'migrating') await migrate(bus);
        await this.#findPlace();
        while (await this.#whenDue(limiter)) {
          await this.#copy(this.#pending(this.#largestWrite));
          failures = 1;
          trimmer.note(this.reader.tail.batches, this.position);
        }
      } catch (error) {
        const isNews = failures === 2 && bus.connected && !this.#scope.isOver();
        log[isNews ? 'warn' : 'debug']({ reason: messageOf(error) }, `cannot write to ${this.watch.stream.name}`);
        this.#failure = error;
        this.#progress.emit();
        await this.#scope.sleep(backoff(failures, 20, SECOND));
      }
    }
  }

  /** The stream may have more than is known: an earlier leader's writes, or one that got no answer. */
  async #findPlace(): Promise<void> {
    const { bus } = this.leader;
    const { stream, position: compared } = this.watch;
    const { epoch, lastSequence, displaced } = await compareWithStream(bus, stream, this.#pending(Infinity));
    if (displaced || epoch !== this.watch.epoch || lastSequence < this.position) return this.#startOver();
    if (lastSequence > this.watch.position && lastSequence > (await readJournalEnd(bus, epoch))) {
      // A leader of format 1 wrote these, and the journal must not give their sequences to others.
      this.watch.reopen();
      throw new MusterError('unavailable', `${stream.name} has records that this leader has yet to read; try again`);
    }
    this.position = Math.min(lastSequence, compared);
    this.#state = 'copying';
    if (this.#lag === 0) this.#failure = undefined;
    this.#progress.emit();
  }

  /** Something else has written to the stream, or it has lost records. Sequences are then of no use to any watch. */
  async #startOver(): Promise<void> {
    const { bus, log } = this.leader;
    const { stream, epoch } = this.watch;
    this.#state = 'displaced';
    this.#progress.emit();
    await this.writesEnded().catch(() => undefined);
    const { lastSequence, missing, ...found } = await compareWithStream(bus, stream, this.#pending(Infinity));
    if (found.epoch === epoch) {
      log.warn({ stream: stream.name }, 'something else has changed the stream; every watch starts over');
      for (let at = 0; at < missing.length; at += LARGEST_ATOMIC_BATCH)
        await this.#append(missing.slice(at, at + LARGEST_ATOMIC_BATCH), lastSequence + at);
      await startNextEpoch(bus, stream, epoch);
    }
    this.watch.reopen();
    await this.#scope.end();
  }

  /** False once the term is over and nothing is left. */
  async #whenDue(limiter: RateLimiter): Promise<boolean> {
    await this.#progress.until(() => this.#lag > 0, this.#scope.signal);
    const isFull = (): boolean => this.#lag >= this.#largestWrite;
    const isStorm = this.#lastWrite >= STORM.records;
    if (!isFull() && (isStorm || !limiter.take('')) && !this.#scope.isOver()) {
      const pauseMs = isStorm ? STORM.pauseMs : SECOND / SMALL_WRITES.perSecond;
      await this.#progress.until(isFull, this.#scope.clock.timeout(pauseMs));
      limiter.take('');
    }
    return this.#lag > 0 && this.#state === 'copying';
  }

  #pending(limit: number): JournalRecord[] {
    return this.reader.tail.records(this.position + 1, this.position + limit);
  }

  async #copy(records: readonly JournalRecord[]): Promise<void> {
    if (records[0]?.sequence !== this.position + 1) throw new MusterError('unavailable', 'another leader has gone on');
    try {
      await this.#append(records, this.position);
    } catch (error) {
      if (!(error instanceof RefusedWriteError) || records.length <= LARGEST_ATOMIC_BATCH) throw error;
      // A server with settings of its own does not say what its limit is.
      this.#largestWrite = LARGEST_ATOMIC_BATCH;
      return;
    }
    this.position += records.length;
    this.#lastWrite = records.length;
    this.#failure = undefined;
    this.#progress.emit();
  }

  async #append(records: readonly JournalRecord[], after: number): Promise<void> {
    if (await appendRecords(this.leader.bus, records, after)) return;
    throw new MusterError('unavailable', `another write to ${this.watch.stream.name} came first; try again`);
  }
}
