import { healthEvents, healthSubject } from '@muster/contracts';
import { matches, type Filter } from '../filters.ts';
import type { HealthView, EventPage, StoredEvent } from '../views/health.ts';
import { flagged, isGap, type Step } from './gaps.ts';

const PAGE_RECORDS = 2000;
const KEYS_PER_LOOK_UP = 100;

/** What is kept of a workload's latest change so far. */
type Note = Step & { readonly wasIn: boolean };

/** Reads from the store the changes that a client with this filter would have been sent. */
export class Replay {
  readonly #notes = new Map<string, Note>();

  constructor(
    private readonly health: HealthView,
    private readonly filter: Filter,
  ) {}

  /** Pages must be asked for in order. One that failed may be asked for again. */
  async pageAfter(position: number): Promise<EventPage> {
    const { namespace = '*', service = '*', workload = '*' } = this.filter;
    const page = await this.health.read([healthSubject(namespace, service, workload)], position + 1, PAGE_RECORDS);
    const visible = page.events.filter(({ event }) => this.filter.within?.includes(event.namespace) ?? true);
    const lookedUp = await this.#lookUpPredecessors(visible, position);
    const events = visible.flatMap((stored) => {
      const before = this.#notes.get(stored.key);
      const gap = (before !== undefined || lookedUp.has(stored.key)) && isGap(before, stored.event);
      this.#note(stored);
      // In a gap it may have been in the filter, and it is safer to tell of a workload that the client never had.
      const isDue = gap || before?.wasIn === true || matches(this.filter, stored.event);
      return isDue ? [{ ...stored, event: flagged(stored.event, gap) }] : [];
    });
    return { ...page, events };
  }

  /**
   * The change before a workload's first tells whether one outside the filter took it out, and whether any are lost.
   * Returns the keys that it looked up.
   */
  async #lookUpPredecessors(events: readonly StoredEvent[], position: number): Promise<ReadonlySet<string>> {
    const firsts = new Map(events.toReversed().map(({ key, event }) => [key, event]));
    const keys = [...firsts]
      .filter(([key, event]) => !this.#notes.has(key) && event.revision > 1)
      .filter(([key, event]) => !matches(this.filter, event) || !this.health.isRecent(key, event))
      .map(([key]) => key);
    for (let first = 0; first < keys.length; first += KEYS_PER_LOOK_UP) {
      const history = await this.health.read(keys.slice(first, first + KEYS_PER_LOOK_UP));
      for (const stored of history.events) if (stored.sequence <= position) this.#note(stored);
    }
    return new Set(keys);
  }

  #note({ key, event }: StoredEvent): void {
    const { uid, revision, state } = event;
    const wasIn = !healthEvents.isFinal?.(event) && matches(this.filter, event);
    this.#notes.set(key, { uid, revision, state, wasIn });
  }
}
