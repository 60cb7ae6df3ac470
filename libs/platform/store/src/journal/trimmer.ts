import { streams } from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import type { BatchHead } from './batch.ts';

/** A trim is due after so many records or so long. A reader may be one such stretch behind, and still follow. */
const STRETCH = { records: 25_000, ms: 10 * SECOND };

/** Drops the batches whose records their own stream has. The last batch always stays. */
export class Trimmer {
  /** Where the journal was at the last trim, which is where the next goes up to. */
  #mark = { sequence: 0, projected: 0, at: -Infinity };

  constructor(private readonly bus: Bus) {}

  note(recent: readonly BatchHead[], projected: number): void {
    const { bus } = this;
    const at = bus.scope.clock.monotonic();
    const { sequence: seq, ...last } = this.#mark;
    const done = recent.findLast((batch) => batch.last <= projected);
    if (!done || (projected - last.projected < STRETCH.records && at - last.at < STRETCH.ms)) return;
    this.#mark = { sequence: done.sequence, projected, at };
    if (seq <= 1) return;
    bus.manager.streams
      .purge(streams.journal.name, { seq })
      .catch((error: unknown) => bus.context.log.debug({ reason: messageOf(error) }, 'cannot trim the journal'));
  }
}
