import { laneOf, type Notice } from './notice.ts';

/** Beyond this many workloads and services, the one that has waited longest is sent early. */
const MOST_HELD = 10_000;

/** Merges the changes of a workload or a service that come within a time of the first. Time is an input. */
export class HoldDown {
  /** In the order in which they are due. */
  readonly #held = new Map<string, { readonly notice: Notice; readonly dueAt: number }>();

  constructor(
    private readonly holdMs: number,
    private readonly isWanted: (notice: Notice) => boolean,
    private readonly mostHeld = MOST_HELD,
  ) {}

  /** The one that has waited longest. */
  get next(): { readonly notice: Notice; readonly dueAt: number } | undefined {
    return this.#held.values().next().value;
  }

  /** Gives what is to be sent. It goes by the notices' own times, so a backlog is merged as it would have been live. */
  take(notice: Notice): Notice[] {
    const due = this.release(notice.time);
    const lane = laneOf(notice);
    const held = notice.supersedes ? this.#held.get(lane) : undefined;
    if (held) {
      // Even a change outside the filter counts now, or the message would be out of date.
      const { sequence, changes = 1, summary } = held.notice;
      const merged = { ...notice, sequence, changes: changes + 1, summary: notice.summary ?? summary };
      this.#held.set(lane, { notice: merged, dueAt: held.dueAt });
    } else if (this.isWanted(notice)) {
      if (this.holdMs > 0 && notice.supersedes) this.#held.set(lane, { notice, dueAt: notice.time + this.holdMs });
      else due.push(notice);
    }
    return due;
  }

  release(now: number): Notice[] {
    const due: Notice[] = [];
    for (const [lane, { notice, dueAt }] of this.#held) {
      if (dueAt > now && this.#held.size <= this.mostHeld) break;
      this.#held.delete(lane);
      due.push(notice);
    }
    return due;
  }
}
