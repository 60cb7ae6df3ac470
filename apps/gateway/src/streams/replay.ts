import { healthEvents, healthSubject } from '@muster/contracts';
import { isGap, type Step } from '@muster/domain/health';
import { matches, type Filter } from '../filters.ts';
import type { HealthView, StoredEvent } from '../views/health.ts';
import { frame } from './event-stream.ts';
import { flagged } from './gaps.ts';

const PAGE_RECORDS = 2000;
const KEYS_PER_LOOK_UP = 100;

/** What is kept of a workload's latest change so far. */
type Note = Step & { readonly wasIn: boolean };

export interface ReplayedPage {
  readonly frames: readonly Readonly<{ sequence: number; bytes: Buffer }>[];
  /** The position to go on from. */
  readonly end: number;
  /** It holds all that the store had when the reading began. */
  readonly reachesPresent: boolean;
}

/** Reads from the store the changes that a client with this filter would have been sent. */
export class Replay {
  readonly #notes = new Map<string, Note>();
  /** The position up to which the notes go. */
  #end = 0;

  constructor(
    private readonly health: HealthView,
    readonly filter: Filter,
  ) {}

  /** One page at a time. */
  async pageAfter(position: number): Promise<ReplayedPage> {
    const { health } = this;
    if (position !== this.#end) this.#notes.clear();
    const seen = health.watch.position;
    const { namespace = '*', service = '*', workload = '*' } = this.filter;
    const page = await health.read([healthSubject(namespace, service, workload)], position + 1, PAGE_RECORDS);
    const visible = page.events.filter(({ event }) => this.filter.within?.includes(event.namespace) ?? true);
    const cutOff = await this.#lookUpPredecessors(visible, position);
    const frames = visible.flatMap((stored) => {
      const before = this.#notes.get(stored.key);
      const gap = before ? isGap(before, stored.event) : cutOff.has(stored.key);
      this.#note(stored);
      // In a gap it may have been in the filter, and it is safer to tell of a workload that the client never had.
      const isDue = gap || before?.wasIn === true || matches(this.filter, stored.event);
      const { event, sequence, time } = stored;
      return isDue ? [{ sequence, bytes: frame('health', flagged(event, gap), health.cursorAt(sequence, time)) }] : [];
    });
    this.#end = Math.max(position, page.end, page.reachesPresent ? seen : 0);
    return { frames, end: this.#end, reachesPresent: page.reachesPresent };
  }

  /**
   * The change before a workload's first tells whether one outside the filter took it out, and whether any are lost.
   * Returns the keys whose history may have lost that change.
   */
  async #lookUpPredecessors(events: readonly StoredEvent[], position: number): Promise<ReadonlySet<string>> {
    const { health } = this;
    const cutOff = new Set<string>();
    const firsts = [...new Map(events.toReversed().map((stored) => [stored.key, stored])).values()].filter(
      ({ key }) => !this.#notes.has(key),
    );
    if (firsts.length === 0) return cutOff;
    const retention = await health.retention();
    const doubtful = firsts.filter(
      ({ key, sequence, event }) =>
        retention.wasTrimmedAt(sequence) ||
        !health.isRecent(key, event) ||
        (event.revision > 1 && !matches(this.filter, event)),
    );
    const earlier: StoredEvent[] = [];
    while (doubtful.length > 0) {
      const some = doubtful.splice(0, KEYS_PER_LOOK_UP);
      const histories = await health.read(some.map(({ key }) => key));
      for (const { key, event } of some) {
        const history = histories.events.filter((stored) => stored.key === key);
        const before = history.findLast(({ sequence }) => sequence <= position);
        if (before) earlier.push(before);
        else if (event.revision > 1 || retention.mayHaveCut(history)) cutOff.add(key);
      }
    }
    for (const stored of earlier) this.#note(stored);
    return cutOff;
  }

  #note({ key, event }: StoredEvent): void {
    const { uid, revision, state } = event;
    const wasIn = !healthEvents.isFinal?.(event) && matches(this.filter, event);
    this.#notes.set(key, { uid, revision, state, wasIn });
  }
}
