import type { Bus } from '@muster/platform/nats';
import { readRecord } from './records.ts';
import type { Watch } from './watch.ts';

/** Waits for a watch to deliver all that is stored under a prefix. Those who ask at about one time share the reads. */
export class CatchUp {
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<boolean> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly watch: Watch,
    private readonly prefix: string,
  ) {}

  /** False if that has failed. A round that is under way may have missed a write, so this waits for the next. */
  wait(): Promise<boolean> {
    return (this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      return (this.#running = this.#round().catch(() => false));
    }));
  }

  async #round(): Promise<boolean> {
    const { bus, watch, prefix } = this;
    const { epoch } = watch;
    const last = await watch.lastSequence();
    while (watch.position < last) {
      // The watch hears nothing of other collections, so it may never reach the last.
      const missed = await readRecord(bus, watch.stream, { seq: watch.position + 1, next_by_subj: `${prefix}>` });
      if (!missed || missed.sequence > last) break;
      await watch.reach(missed.sequence);
    }
    return watch.synced && epoch === watch.epoch;
  }
}
