import type { StreamCursor, Webhook } from '@muster/contracts';
import { backoff, HOUR, tryParseDuration } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { logFailure } from '@muster/platform/runtime';
import { TOMBSTONE_RETENTION_MS } from '@muster/platform/store';
import type { EventLog, Page, Reader } from './event-log.ts';
import { HoldDown } from './hold-down.ts';
import { isWanted, laneOf, missed, type Notice } from './notice.ts';
import { Outbox } from './outbox.ts';
import { FIRST_RETRY_MS, type Receiver } from './receiver.ts';

/** Takes one stream's events to one Webhook. It holds a few pages at most: the backlog stays in the store. */
export class DeliveryWorker implements Reader {
  readonly #holdDown: HoldDown;
  readonly #outbox: Outbox;
  #epoch: string;
  /** Everything up to here is sent, waiting, held or unwanted. */
  #position: number;
  /** What follows the position was stored no earlier than this. 0 if that is not known. */
  #time: number;
  /** Set while it has had all that concerns it. The log then moves on without it. */
  #wake: (() => void) | undefined;
  /** How far it has looked ahead of a full outbox, and the lanes that are known to be refused. */
  #scout: { position: number; readonly lanes: Set<string> } | undefined;

  constructor(
    private readonly term: Term,
    readonly webhook: Webhook,
    private readonly eventLog: EventLog,
    private readonly receiver: Receiver,
    { epoch, sequence, time, isUntold }: StreamCursor,
  ) {
    [this.#epoch, this.#position, this.#time] = [epoch, sequence, time];
    this.#outbox = new Outbox(term.clock, receiver);
    this.#holdDown = new HoldDown(tryParseDuration(webhook.spec.holdDown) ?? 0, (notice) => this.#wants(notice));
    if (isUntold && epoch === eventLog.watch.epoch) this.#tellOfReset();
    eventLog.join(term.scope, this);
  }

  get position(): number {
    return this.#wake ? this.eventLog.end : this.#position;
  }

  /** Where a successor must begin, so as to miss nothing. */
  get cursor(): StreamCursor {
    if (this.#wake) this.#skipTo(this.eventLog.end);
    const waiting = [...this.#outbox.waiting, this.#holdDown.next?.notice].filter((notice) => notice !== undefined);
    const sequence = waiting.reduce((least, each) => Math.min(least, each.sequence - 1), this.#position);
    const time = waiting.reduce((least, each) => Math.min(least, each.time), this.#time);
    const isUntold = waiting.some(({ id }) => id === this.#resetId);
    // In whole hours, so that a quiet Webhook causes few writes.
    return {
      stream: this.eventLog.watch.stream.name,
      epoch: this.#epoch,
      isUntold,
      sequence,
      time: time - (time % HOUR),
    };
  }

  onNotice(sequence: number): void {
    if (!this.#wake) return;
    this.#skipTo(sequence - 1);
    this.#wake();
  }

  /** Sends these too, if it has sent all else. So they never overtake a later event of their subjects, nor follow one. */
  remind(notices: readonly Omit<Notice, 'sequence'>[]): void {
    if (!this.#wake || this.#outbox.waiting.size > 0) return;
    for (const notice of notices.map((each) => ({ ...each, sequence: this.#position + 1 })))
      if (this.#wants(notice)) this.#outbox.waiting.add(notice);
    this.onNotice(this.eventLog.end + 1);
  }

  /** Runs until the term ends. */
  async run(): Promise<void> {
    const { eventLog } = this;
    const { scope } = this.term;
    const isKnown = await this.#persist(() => eventLog.knows(this.#epoch, this.#position));
    if (isKnown === false) this.#startOver();
    while (!scope.isOver()) {
      const page = this.#outbox.isFull
        ? undefined
        : await this.#persist(() => eventLog.pageAfter(this, this.#position));
      if (page) this.#take(page);
      const retryMs = await this.#outbox.flush();
      if (retryMs === 0 || page?.reachesPresent === false) continue;
      if (!page && this.#outbox.isFull && (await this.#lookAhead())) continue;
      if (retryMs !== undefined) await scope.sleep(page ? FIRST_RETRY_MS : retryMs);
      if (page) await this.#waitForWork((retryMs ?? Infinity) - FIRST_RETRY_MS);
    }
  }

  get #resetId(): string {
    return `${this.#epoch}-reset`;
  }

  #wants(notice: Notice): boolean {
    const { metadata, spec } = this.webhook;
    return !!spec.events && isWanted(spec.events, metadata.namespace, notice) && this.receiver.format.shows(notice);
  }

  /** One subject may have filled the outbox with bad events. True if another's is accepted; it comes again in its turn. */
  async #lookAhead(): Promise<boolean> {
    const scout = (this.#scout ??= { position: this.#position, lanes: new Set([...this.#outbox.waiting].map(laneOf)) });
    const page = await this.#persist(() => this.eventLog.pageAfter(this, scout.position));
    const notice = page?.notices.find((each) => this.#wants(each) && !scout.lanes.has(laneOf(each)));
    scout.position = notice?.sequence ?? page?.end ?? scout.position;
    if (!notice) return false;
    scout.lanes.add(laneOf(notice));
    return (await this.receiver.sendAlone(notice))?.outcome === 'accepted';
  }

  #skipTo(position: number): void {
    this.#position = Math.max(this.#position, position);
    this.#time = Math.max(this.#time, this.eventLog.currentAt);
  }

  #startOver(): void {
    const { end, watch } = this.eventLog;
    [this.#epoch, this.#position, this.#time] = [watch.epoch, end, this.term.clock.now()];
    this.#tellOfReset();
  }

  #tellOfReset(): void {
    const news = missed('the store was replaced or rewound');
    this.#outbox.waiting.add({ ...news, id: this.#resetId, sequence: this.#position + 1, time: this.term.clock.now() });
  }

  #take(page: Page): void {
    const now = this.term.clock.now();
    const due = [...this.#warningOfDelay(page, now), ...page.notices.flatMap((notice) => this.#holdDown.take(notice))];
    if (page.reachesPresent) due.push(...this.#holdDown.release(now));
    this.#scout = undefined;
    for (const notice of due) this.#outbox.waiting.add(notice);
    [this.#position, this.#time] = [page.end, Math.max(this.#time, page.time)];
  }

  /** What ended more than a day ago is purged whole, and leaves no record that would show the gap. */
  #warningOfDelay({ isReplayed, notices }: Page, now: number): Notice[] {
    const time = this.#time || (notices[0]?.time ?? now);
    if (!isReplayed || now - time < TOMBSTONE_RETENTION_MS) return [];
    // The warning covers all that is forgotten by now.
    this.#time = now;
    const news = missed('delivery is more than a day behind, and the store forgets what was removed that long ago');
    return [{ ...news, id: `${this.#epoch}-${this.#position}-late`, sequence: this.#position + 1, time }];
  }

  async #waitForWork(longestMs: number): Promise<void> {
    if (this.eventLog.end > this.#position) return;
    const wait = this.term.scope.child();
    const waitMs = Math.min(longestMs, (this.#holdDown.next?.dueAt ?? Infinity) - wait.clock.now());
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        if (this.#wake === wake) this.#wake = undefined;
        resolve();
      };
      const stopWaiting = (): void => {
        if (this.#wake === wake) this.onNotice(this.eventLog.end + 1);
      };
      this.#wake = wake;
      wait.defer(stopWaiting);
      if (waitMs < Infinity) wait.defer(wait.clock.after(Math.max(0, waitMs), stopWaiting));
    });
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
