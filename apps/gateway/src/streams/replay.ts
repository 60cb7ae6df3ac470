import { healthEvents, healthSubject } from '@muster/contracts';
import { matches, type Filter } from '../filters.ts';
import type { HealthView, Stretch, StoredEvent } from '../views/health.ts';

const PAGE_RECORDS = 2000;
const KEYS_PER_LOOK_UP = 100;

/** Reads from the store the changes that a client with this filter would have been sent. */
export class Replay {
  /** Whether each workload was in the filter after its latest change so far. */
  readonly #wasIn = new Map<string, boolean>();

  constructor(
    private readonly health: HealthView,
    private readonly filter: Filter,
  ) {}

  /** Pages must be asked for in order. One that failed may be asked for again. */
  async pageAfter(position: number): Promise<Stretch> {
    const { namespace = '*', service = '*', workload = '*' } = this.filter;
    const page = await this.health.read([healthSubject(namespace, service, workload)], position + 1, PAGE_RECORDS);
    await this.#lookUpPredecessors(page.events, position);
    const events = page.events.filter((stored) => {
      // With its predecessor gone from the history, it is safer to tell of a workload that the client never had.
      const wasIn = this.#wasIn.get(stored.key) ?? stored.event.revision > 1;
      this.#note(stored);
      return wasIn || matches(this.filter, stored.event);
    });
    return { ...page, events };
  }

  /** A change that is outside the filter is due only if it took the workload out, which the change before it tells. */
  async #lookUpPredecessors(events: readonly StoredEvent[], position: number): Promise<void> {
    const firsts = new Map(events.toReversed().map(({ key, event }) => [key, event]));
    const keys = [...firsts]
      .filter(([key, event]) => !this.#wasIn.has(key) && event.revision > 1 && !matches(this.filter, event))
      .map(([key]) => key);
    while (keys.length > 0) {
      const history = await this.health.read(keys.splice(0, KEYS_PER_LOOK_UP));
      for (const stored of history.events) if (stored.sequence <= position) this.#note(stored);
    }
  }

  #note({ key, event }: StoredEvent): void {
    this.#wasIn.set(key, !healthEvents.isFinal?.(event) && matches(this.filter, event));
  }
}
