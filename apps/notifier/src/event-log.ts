import type { StreamDefinition, Webhook } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { KeyedMutex, type Counter, type Scope } from '@muster/platform/runtime';
import { firstSequenceAt, readRange, type Watch } from '@muster/platform/store';
import { Audience } from './audience.ts';
import type { Notice } from './notice.ts';
import type { Sources } from './source.ts';

const PAGE_RECORDS = 256;
/** A reader that is further behind than this goes to the store. */
const RECENT_STRETCHES = 16;
/** Readers that catch up together, as after a restart, share what was read for the first of them. */
const REPLAYED_STRETCHES = 32;

export interface Reader {
  readonly webhook: Webhook;
  /** It will ask for nothing up to this sequence. */
  readonly position: number;
  /** A record with this sequence, which has just come, may be of interest. */
  onNotice(sequence: number): void;
}

export interface Page {
  /** Those that the reader may want. */
  readonly notices: readonly Notice[];
  /** The position to go on from. */
  readonly end: number;
  /** What follows `end` was stored no earlier than this. */
  readonly time: number;
  readonly reachesPresent: boolean;
  /** It was read from the store, which may have forgotten some of it. */
  readonly isReplayed: boolean;
}

/** The records after `start`, up to `end`. */
interface Stretch {
  readonly start: number;
  end: number;
  time: number;
  readonly notices: Notice[];
  readonly byReader: Map<Reader, Notice[]>;
  /** How many readers had joined when it began. Later ones are not in `byReader` for all of it. */
  readonly joined: number;
}

/** The events of one stream, for one term. Any number of readers go through them, each at its own pace. */
export class EventLog {
  readonly watch: Watch;
  /** When the log last held all that the store did. */
  currentAt: number;
  readonly #audience = new Audience<Reader>();
  readonly #turns = new Map<Reader, number>();
  readonly #recent: Stretch[] = [];
  #replayed: Stretch[] = [];
  readonly #replays = new KeyedMutex();
  readonly #replayedRecords: Counter;
  #joined = 0;
  /** `#recent` holds everything after this sequence. */
  #start: number;

  constructor(
    private readonly term: Term,
    readonly sources: Sources,
  ) {
    const { scope, clock, metrics } = term;
    this.watch = sources[0].watch;
    this.#start = this.watch.position;
    this.currentAt = clock.now();
    this.#replayedRecords = metrics.counter('webhook_replayed_records_total', 'Records read again to catch up');
    scope.every(MINUTE, () => {
      if (term.isLeading() && this.watch.synced) this.currentAt = clock.now();
    });
    for (const source of sources) source.follow(scope, (record, notices) => this.#add(record, notices));
  }

  /** A reader at this position has had everything. */
  get end(): number {
    return this.#recent.at(-1)?.end ?? this.#start;
  }

  join(scope: Scope, reader: Reader): void {
    this.#turns.set(reader, this.#joined++);
    this.#audience.add(reader);
    scope.defer(() => {
      this.#turns.delete(reader);
      this.#audience.delete(reader);
    });
  }

  async pageAfter(reader: Reader, position: number): Promise<Page> {
    const isReplayed = position < this.#start;
    const stretch = isReplayed
      ? (holding(this.#replayed, position) ?? (await this.#replays.run('', () => this.#replay(position))))
      : holding(this.#recent, position);
    if (!stretch) return { notices: [], end: position, time: this.currentAt, reachesPresent: true, isReplayed };
    const { end, joined, byReader } = stretch;
    const notices = (this.#turns.get(reader) ?? joined) < joined ? (byReader.get(reader) ?? []) : stretch.notices;
    const reachesPresent = end >= this.end;
    const time = reachesPresent ? this.currentAt : stretch.time;
    return { notices: notices.filter(({ sequence }) => sequence > position), end, time, reachesPresent, isReplayed };
  }

  /** The position just before whatever was stored from this time on, by the server's clock. */
  async positionAt(time: number): Promise<number> {
    return (await firstSequenceAt(this.term.bus, this.#range, new Date(time))) - 1;
  }

  /** False if the stream is not the one that the position is from. */
  async knows(epoch: string, position: number): Promise<boolean> {
    if (epoch !== this.watch.epoch) return false;
    if (position <= this.watch.position) return true;
    const { state } = await this.term.bus.manager.streams.info(this.watch.stream.name);
    return position <= state.last_seq;
  }

  #add({ sequence, time }: Readonly<{ sequence: number; time: number }>, notices: readonly Notice[]): void {
    let stretch = this.#recent.at(-1);
    if (!stretch || stretch.notices.length >= PAGE_RECORDS) {
      this.#recent.push((stretch = this.#stretch(this.end, sequence, time)));
      if (this.#recent.length > RECENT_STRETCHES) this.#start = this.#recent.shift()?.end ?? this.#start;
    }
    [stretch.end, stretch.time] = [sequence, time];
    for (const notice of notices) for (const reader of this.#file(stretch, notice)) reader.onNotice(sequence);
  }

  #stretch(start: number, end: number, time: number): Stretch {
    return { start, end, time, notices: [], byReader: new Map(), joined: this.#joined };
  }

  #file({ notices, byReader }: Stretch, notice: Notice): Set<Reader> {
    notices.push(notice);
    const readers = this.#audience.of(notice);
    for (const reader of readers) {
      const own = byReader.get(reader);
      if (own) own.push(notice);
      else byReader.set(reader, [notice]);
    }
    return readers;
  }

  async #replay(position: number): Promise<Stretch> {
    const known = holding(this.#replayed, position);
    if (known) return known;
    const start = this.#start;
    const read = await readRange(this.term.bus, { ...this.#range, from: position + 1, limit: PAGE_RECORDS });
    const records = read.filter(({ sequence }) => sequence <= start);
    const notices: Notice[] = [];
    for (const source of this.sources) {
      notices.push(...(await source.replay(records.filter(({ key }) => key.startsWith(source.prefix)))));
    }
    // A reading that the end of the process cuts short looks like a whole one.
    this.term.scope.signal.throwIfAborted();
    this.#replayedRecords.inc({}, records.length);
    const last = records.at(-1);
    const stretch = this.#stretch(
      position,
      last && records.length === PAGE_RECORDS ? last.sequence : start,
      last?.time ?? 0,
    );
    for (const notice of notices.sort((a, b) => a.sequence - b.sequence)) this.#file(stretch, notice);
    const least = [...this.#turns.keys()].reduce((least, reader) => Math.min(least, reader.position), Infinity);
    this.#replayed = [...this.#replayed.filter(({ end }) => end > least), stretch].slice(-REPLAYED_STRETCHES);
    return stretch;
  }

  get #range(): { stream: StreamDefinition; filters: string[] } {
    return { stream: this.watch.stream, filters: this.sources.map(({ prefix }) => `${prefix}>`) };
  }
}

const holding = (stretches: readonly Stretch[], position: number): Stretch | undefined =>
  stretches.findLast(({ start, end }) => start <= position && position < end);
