import { progressSubject, refusedEvents, RefusedEvent, type Webhook } from '@muster/contracts';
import { backoff, compareText, formatTime } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { Emitter, logFailure, type SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import type { Notice } from './notice.ts';
import type { Receiver } from './receiver.ts';

/** Of one Webhook. A receiver that refuses a whole type of event must not fill the store. */
const MOST_KEPT = 1000;

export const ownerOf = ({ namespace, webhook }: RefusedEvent): string => progressSubject(namespace, webhook);

const noticeOf = ({ id, type, source, subject, time, data, summary, changes }: RefusedEvent): Notice => ({
  ...{ id, type, summary, sequence: 0, time: Date.parse(time), data: JSON.parse(data) as object },
  ...(source !== '' && { namespace: source }),
  ...(subject !== '' && { subject }),
  ...(changes > 0 && { changes }),
});

/** The events that one Webhook has refused while it accepted others. */
export class SetAside {
  readonly #marks = new Emitter();
  readonly #owner: string;

  constructor(
    private readonly term: Term,
    private readonly webhook: Webhook,
    private readonly table: Table<RefusedEvent>,
    private readonly byOwner: SecondaryIndex<RefusedEvent>,
  ) {
    this.#owner = progressSubject(webhook.metadata.namespace, webhook.metadata.name);
  }

  /** Oldest first. */
  list(): RefusedEvent[] {
    return this.byOwner
      .values(this.#owner)
      .filter(({ uid }) => uid === this.webhook.metadata.uid)
      .sort((a, b) => compareText(a.time, b.time) || a.sequence - b.sequence);
  }

  async add(notice: Notice, error: string): Promise<void> {
    const { namespace, name: webhook, uid } = this.webhook.metadata;
    const event = RefusedEvent.create({
      ...notice,
      ...{ namespace, webhook, uid, error, source: notice.namespace, data: JSON.stringify(notice.data) },
      ...{ time: formatTime(notice.time), refused: formatTime(this.term.clock.now()) },
    });
    await this.#update(event, () => event);
    for (const oldest of this.list().slice(0, -MOST_KEPT)) {
      await this.discard(oldest);
      this.term.log.warn({ namespace, webhook, event: oldest.id }, 'too many events are set aside; dropped the oldest');
    }
  }

  discard(event: RefusedEvent): Promise<unknown> {
    return this.#update(event, () => undefined);
  }

  /** The mark is stored, so the events are sent even if the receiver or the notifier is down now. */
  async markForResending(events: readonly RefusedEvent[]): Promise<void> {
    const marks = events.map((event) => this.#update(event, (current) => current && { ...current, resending: true }));
    await Promise.all(marks).finally(() => this.#marks.emit());
  }

  /** Sends the marked ones, one after another, until the term ends. */
  async resendTo(receiver: Receiver): Promise<void> {
    const { scope, log, clock } = this.term;
    const next = (): RefusedEvent | undefined => this.list().find(({ resending }) => resending);
    for (let failures = 0; !scope.isOver();) {
      await this.#marks.until(() => next() !== undefined, scope.signal);
      const event = next();
      const receipt = event && (await receiver.sendAlone(noticeOf(event)));
      if (!receipt) continue;
      const refusal = { resending: false, error: receipt.message, refused: formatTime(clock.now()) };
      try {
        await this.#update(event, (current) =>
          current && receipt.outcome !== 'accepted' ? { ...current, ...refusal } : undefined,
        );
        failures = 0;
      } catch (error) {
        if (failures++ === 0) logFailure(log, error, 'cannot note that an event was sent again');
        await scope.sleep(backoff(failures, 1000, 30_000));
      }
    }
  }

  #update(
    event: RefusedEvent,
    decide: (current: RefusedEvent | undefined) => RefusedEvent | undefined,
  ): Promise<unknown> {
    return this.table.update(refusedEvents.keyOf(event), decide);
  }
}
