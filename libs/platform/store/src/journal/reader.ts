import { JOURNAL_SUBJECT, streams, type JournalBatch } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { consume } from '../consume.ts';
import { HighWater } from '../high-water.ts';
import type { StoredRecord } from '../records.ts';
import { batchOf, decodeBatch, type Batch } from './batch.ts';
import { Tail } from './tail.ts';

/** The watch that a reader feeds. */
export interface Followed {
  readonly epoch: string;
  readonly position: number;
  /** Its own stream is known to have held this sequence. */
  noteWrite(sequence: number): void;
  take(records: readonly StoredRecord[]): void;
}

/** A batch that this process has sent, and need not decode when it comes back. */
export interface SentBatch {
  readonly data: Uint8Array;
  readonly content: JournalBatch;
  /** Each with its `value`, and the `previous` one. */
  readonly records: readonly StoredRecord[];
}

/** Follows the journal from where a watch has come to in its own stream. */
export class JournalReader {
  /** Fires once the watch has taken a batch in. */
  readonly arrivals = new Emitter();
  /** Of the last message that it has had. */
  sequence = 0;
  /** What the watch has had and its own stream may lack. */
  readonly tail = new Tail();
  /** The write that is under way. */
  sent: SentBatch | undefined;
  readonly #highWater: HighWater;
  /** The journal's own, as are these. */
  #followedEpoch = '';
  #opened = { epoch: '', lastSequence: 0 };

  constructor(
    private readonly bus: Bus,
    private readonly watch: Followed,
    private readonly keepsTail: boolean,
  ) {
    this.#highWater = new HighWater(bus, streams.journal);
  }

  /** Must come before the watch reads its epoch, so that every batch of another one so far is of an earlier. */
  async open(): Promise<{ wasRewound: boolean }> {
    const { epoch, lastSequence, wasRewound } = await this.#highWater.open();
    this.#opened = { epoch, lastSequence };
    return { wasRewound: wasRewound || (this.sequence > 0 && epoch !== this.#followedEpoch) };
  }

  clear(): void {
    this.sequence = 0;
    this.tail.clear();
    this.#highWater.clear();
  }

  /** Rejects if the watch must go back to its own stream, since the journal does not go on from its position. */
  follow(scope: Scope, failures: number, onCaughtUp: () => void): Promise<void> {
    this.#followedEpoch = this.#opened.epoch;
    return consume(this.bus, scope, {
      stream: streams.journal,
      filters: [JOURNAL_SUBJECT],
      from: this.sequence + 1,
      failures,
      onRecord: (message) => {
        this.#highWater.see(message);
        this.take(message);
      },
      onCaughtUp: () => {
        // The last messages may have been purged, and a write must still name their sequence.
        this.sequence = Math.max(this.sequence, this.#opened.lastSequence);
        onCaughtUp();
      },
    });
  }

  /** A message comes from the server, and to its writer also with the acknowledgement. The first of the two counts. */
  take(message: StoredRecord): void {
    const { sequence, time, data } = message;
    if (sequence <= this.sequence) return;
    this.#highWater.reach(sequence);
    const own = data && this.sent && Buffer.compare(data, this.sent.data) === 0 ? this.sent : undefined;
    const { batch, records = [] } = own
      ? { batch: batchOf(own.content, { sequence, time, data: own.data }), records: own.records }
      : (decodeBatch(this.bus, message) ?? {});
    if (batch?.epoch === this.watch.epoch) this.#takeBatch(batch, records);
    else if (batch && sequence > this.#opened.lastSequence) throw brokeOff('it is of another epoch');
    this.sequence = sequence;
    this.arrivals.emit();
  }

  #takeBatch(batch: Batch, records: readonly StoredRecord[]): void {
    const { watch } = this;
    watch.noteWrite(batch.projected);
    if (batch.first > watch.position + 1) {
      // The journal is trimmed only behind the projection, so the watch's own stream has the rest or has lost it.
      watch.noteWrite(batch.first - 1);
      throw brokeOff('it has been trimmed past this reader');
    }
    if (this.keepsTail) this.tail.add(batch);
    watch.take(records);
  }
}

const brokeOff = (reason: string): MusterError =>
  new MusterError('unavailable', `reading ${streams.journal.name} broke off: ${reason}`);
