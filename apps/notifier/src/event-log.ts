import type { StreamDefinition } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import { Emitter } from '@muster/platform/runtime';
import { firstSequenceAt, readRange, type Watch } from '@muster/platform/store';
import type { Notice } from './notice.ts';
import type { Source } from './source.ts';

const PAGE_RECORDS = 256;
/** A reader that is further behind than this goes to the store. */
const RECENT_RECORDS = 4096;

export interface Page {
  readonly notices: readonly Notice[];
  /** The position to go on from. */
  readonly end: number;
  readonly reachesPresent: boolean;
}

/** The events of one stream, for one term. Any number of readers go through them, each at its own pace. */
export class EventLog {
  readonly changes = new Emitter();
  readonly watch: Watch;
  readonly #recent: { readonly sequence: number; readonly notices: readonly Notice[] }[] = [];
  /** `#recent` holds everything after this sequence. */
  #start: number;

  constructor(
    private readonly term: Term,
    private readonly sources: readonly [Source, ...Source[]],
  ) {
    this.watch = sources[0].watch;
    this.#start = this.watch.position;
    for (const source of sources) source.follow(term.scope, (notices) => this.#add(notices));
  }

  /** A reader at this position has had everything. */
  get end(): number {
    return this.#recent.at(-1)?.sequence ?? this.#start;
  }

  async pageAfter(position: number): Promise<Page> {
    if (position < this.#start) return this.#replay(position);
    const first = this.#recent.findLastIndex(({ sequence }) => sequence <= position) + 1;
    const entries = this.#recent.slice(first, first + PAGE_RECORDS);
    const end = entries.at(-1)?.sequence ?? position;
    return { notices: entries.flatMap(({ notices }) => notices), end, reachesPresent: end >= this.end };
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

  #add(notices: readonly Notice[]): void {
    const [first] = notices;
    if (!first) return;
    if (this.#recent.push({ sequence: first.sequence, notices }) > RECENT_RECORDS + PAGE_RECORDS) {
      this.#start = this.#recent.splice(0, PAGE_RECORDS).at(-1)?.sequence ?? this.#start;
    }
    this.changes.emit();
  }

  async #replay(position: number): Promise<Page> {
    const start = this.#start;
    const records = await readRange(this.term.bus, { ...this.#range, from: position + 1, limit: PAGE_RECORDS });
    const notices: Notice[] = [];
    for (const source of this.sources) {
      notices.push(...(await source.replay(records.filter(({ key }) => key.startsWith(source.prefix)))));
    }
    // A reading that the end of the process cuts short looks like a whole one.
    this.term.scope.signal.throwIfAborted();
    const last = records.at(-1)?.sequence ?? position;
    const reachesPresent = records.length < PAGE_RECORDS;
    return {
      notices: notices.sort((a, b) => a.sequence - b.sequence),
      end: reachesPresent ? Math.max(last, start) : last,
      reachesPresent,
    };
  }

  get #range(): { stream: StreamDefinition; filters: string[] } {
    return { stream: this.watch.stream, filters: this.sources.map(({ prefix }) => `${prefix}>`) };
  }
}
