import type { StreamCursor, Webhook } from '@muster/contracts';
import { backoff, tryParseDuration } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { KeyedMutex, logFailure } from '@muster/platform/runtime';
import { TOMBSTONE_RETENTION_MS } from '@muster/platform/store';
import pLimit from 'p-limit';
import type { EventLog, Page } from './event-log.ts';
import { HoldDown } from './hold-down.ts';
import { isWanted, laneOf, missed, type Notice } from './notice.ts';
import type { Receiver } from './receiver.ts';

/** Takes one stream's events to one Webhook. It holds a page at a time: the backlog stays in the store. */
export class DeliveryWorker {
  readonly #holdDown: HoldDown;
  readonly #unsent = new Set<Notice>();
  #epoch: string;
  /** Everything up to here is sent, unsent, held or unwanted. */
  #position: number;
  #hasWarnedOfDelay = false;

  constructor(
    private readonly term: Term,
    { metadata, spec: { events, holdDown } }: Webhook,
    private readonly eventLog: EventLog,
    private readonly receiver: Receiver,
    { epoch, sequence }: StreamCursor,
  ) {
    this.#epoch = epoch;
    this.#position = sequence;
    this.#holdDown = new HoldDown(
      tryParseDuration(holdDown) ?? 0,
      (notice) => events !== undefined && isWanted(events, metadata.namespace, notice) && receiver.format.shows(notice),
    );
  }

  /** Where a successor must begin, so as to miss nothing. */
  get cursor(): StreamCursor {
    const waiting = [...this.#unsent, this.#holdDown.next?.notice];
    const sequence = waiting.reduce((least, each) => Math.min(least, (each?.sequence ?? Infinity) - 1), this.#position);
    return { stream: this.eventLog.watch.stream.name, epoch: this.#epoch, sequence };
  }

  /** Runs until the term ends. `onAdvance` is called after each page. */
  async run(onAdvance: () => void): Promise<void> {
    const { eventLog } = this;
    const isKnown = await this.#persist(() => eventLog.knows(this.#epoch, this.#position));
    if (isKnown === false) await this.#startOver();
    while (!this.term.scope.isOver()) {
      const now = this.term.clock.now();
      const page = await this.#persist(() => eventLog.pageAfter(this.#position));
      if (!page) return;
      const due = [
        ...this.#warningOfDelay(page, now),
        ...page.notices.flatMap((notice) => this.#holdDown.take(notice)),
      ];
      if (page.reachesPresent) due.push(...this.#holdDown.release(now));
      this.#position = page.end;
      await this.#send(due);
      onAdvance();
      if (page.reachesPresent) await this.#waitForWork();
    }
  }

  async #startOver(): Promise<void> {
    const { end, watch } = this.eventLog;
    const news = missed('the store was replaced or rewound');
    const notice = { ...news, id: `${watch.epoch}-reset`, sequence: end, time: this.term.clock.now() };
    if (await this.receiver.send(notice)) [this.#epoch, this.#position] = [watch.epoch, end];
  }

  /** What ended more than a day ago is purged whole, and leaves no record that would show the gap. */
  #warningOfDelay({ notices: [first] }: Page, now: number): Notice[] {
    if (!first) return [];
    const hasWarned = this.#hasWarnedOfDelay;
    this.#hasWarnedOfDelay = now - first.time > TOMBSTONE_RETENTION_MS;
    if (hasWarned || !this.#hasWarnedOfDelay) return [];
    const news = missed('delivery is more than a day behind, and the store forgets what was removed that long ago');
    return [{ ...news, id: `${first.id}-late`, sequence: first.sequence, time: first.time }];
  }

  async #send(notices: readonly Notice[]): Promise<void> {
    const lanes = new KeyedMutex();
    const limit = pLimit(this.receiver.format.width);
    for (const notice of notices) this.#unsent.add(notice);
    const send = async (notice: Notice): Promise<void> => {
      if (await this.receiver.send(notice)) this.#unsent.delete(notice);
    };
    // The limit comes first, so that requests begin in the stream's order and the cursor keeps up with them.
    await Promise.all(notices.map((notice) => limit(() => lanes.run(laneOf(notice), () => send(notice)))));
  }

  async #waitForWork(): Promise<void> {
    const wait = this.term.scope.child();
    const dueAt = this.#holdDown.next?.dueAt;
    if (dueAt !== undefined) wait.defer(wait.clock.after(Math.max(0, dueAt - wait.clock.now()), () => void wait.end()));
    await this.eventLog.changes.until(() => this.eventLog.end > this.#position, wait.signal);
    await wait.end();
  }

  /** Undefined if the term ends first. */
  async #persist<T>(read: () => Promise<T>): Promise<T | undefined> {
    const { scope, log } = this.term;
    for (let failures = 1; !scope.isOver(); failures++) {
      try {
        return await read();
      } catch (error) {
        if (failures === 1 && !scope.isOver()) logFailure(log, error, 'cannot read past events; trying again');
        await scope.sleep(backoff(failures, 100, 5000));
      }
    }
    return undefined;
  }
}
