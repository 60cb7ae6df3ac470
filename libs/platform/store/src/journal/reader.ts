import { JOURNAL_SUBJECT, streams } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { consume } from '../consume.ts';
import { HighWater } from '../high-water.ts';
import type { StoredRecord } from '../records.ts';
import { decodeBatch, endOf, recordsOf, type Batch, type JournalRecord } from './batch.ts';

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
  readonly batch: Omit<Batch, 'sequence' | 'time'>;
  /** Each with its `value`. */
  readonly records: readonly StoredRecord[];
}

/** Follows the journal from where a watch has come to in its own stream. */
export class JournalReader {
  /** Fires once the watch has taken a batch in. */
  readonly arrivals = new Emitter();
  /** Of the last message that it has had. */
  sequence = 0;
  /** The latest batches, with none missing between them. Every record before them is in the watch's own stream. */
  recent: Batch[] = [];
  /** The write that is under way. */
  sent: SentBatch | undefined;
  readonly #highWater: HighWater;
  /** The journal's own, as are these. */
  #followedEpoch = '';
  #opened = { epoch: '', lastSequence: 0 };

  constructor(
    private readonly bus: Bus,
    private readonly watch: Followed,
  ) {
    this.#highWater = new HighWater(bus, streams.journal);
  }

  /** What the watch has had and its own stream may lack, oldest first. */
  recentRecords(): JournalRecord[] {
    return this.recent.flatMap(recordsOf);
  }

  /** Must come before the watch reads its epoch, so that every batch of another one so far is of an earlier. */
  async open(): Promise<{ wasRewound: boolean }> {
    const { epoch, lastSequence, wasRewound } = await this.#highWater.open();
    this.#opened = { epoch, lastSequence };
    return { wasRewound: wasRewound || (this.sequence > 0 && epoch !== this.#followedEpoch) };
  }

  clear(): void {
    this.sequence = 0;
    this.recent = [];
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
    const batch = own ? { ...own.batch, sequence, time } : decodeBatch(this.bus, message);
    if (batch?.epoch === this.watch.epoch) this.#takeBatch(batch, own?.records);
    else if (batch && sequence > this.#opened.lastSequence) throw brokeOff('it is of another epoch');
    this.sequence = sequence;
    this.arrivals.emit();
  }

  #takeBatch(batch: Batch, records: readonly StoredRecord[] = recordsOf(batch)): void {
    const { watch } = this;
    watch.noteWrite(batch.projected);
    if (batch.first > watch.position + 1) {
      // The journal is trimmed only behind the projection, so the watch's own stream has the rest or has lost it.
      watch.noteWrite(batch.first - 1);
      throw brokeOff('it has been trimmed past this reader');
    }
    const last = this.recent.at(-1);
    if (last && endOf(last) + 1 !== batch.first) this.recent = [];
    while (this.recent[0] && endOf(this.recent[0]) <= batch.projected) this.recent.shift();
    this.recent.push(batch);
    watch.take(records);
  }
}

const brokeOff = (reason: string): MusterError =>
  new MusterError('unavailable', `reading ${streams.journal.name} broke off: ${reason}`);
