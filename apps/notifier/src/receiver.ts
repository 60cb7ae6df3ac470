import type { Webhook, WebhookDelivery } from '@muster/contracts';
import { backoff, formatTime, SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { Emitter, type Counter } from '@muster/platform/runtime';
import { post, type Receipt } from '@muster/platform/webhooks';
import { formatOf, type Format } from './formats.ts';
import { MISSED, type Notice } from './notice.ts';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30 * SECOND;
/** These find fault with one event. Any other refusal would meet the next one too, so nothing is gained by skipping. */
const BAD_EVENT_STATUSES = [400, 413, 422];
const TRIES_OF_A_BAD_EVENT = 3;

/** One Webhook's URL, and how requests to it fare. */
export class Receiver {
  /** Fires when `delivery` changes. */
  readonly changes = new Emitter();
  readonly format: Format;
  /** The state that each event whose last try failed would give. */
  readonly #failing = new Map<Notice, string>();
  readonly #requests: Counter<'outcome'>;

  constructor(
    private readonly term: Term,
    private readonly webhook: Webhook,
    public delivery: WebhookDelivery,
  ) {
    this.format = formatOf(webhook.spec.format);
    this.#requests = term.metrics.counter('webhook_requests_total', 'Events posted to Webhooks', ['outcome']);
  }

  /** Tries until the event is accepted or given up. False if the term ends first. */
  async send(notice: Notice): Promise<boolean> {
    const { scope } = this.term;
    const request = this.format.render(notice);
    let faults = 0;
    for (let tries = 1; !scope.isOver(); tries++) {
      if (this.term.isLeading()) {
        const receipt = await post(this.webhook.spec, request, scope);
        if (receipt.outcome === 'accepted') return this.#accepted(notice);
        if (scope.isOver()) break;
        if (BAD_EVENT_STATUSES.includes(receipt.status ?? 0) && ++faults === TRIES_OF_A_BAD_EVENT)
          return this.#skipped(notice, receipt);
        this.#failed(notice, receipt);
      }
      await scope.sleep(backoff(tries, FIRST_RETRY_MS, LONGEST_RETRY_MS));
    }
    return false;
  }

  #accepted(notice: Notice): true {
    this.#failing.delete(notice);
    this.#requests.inc({ outcome: 'accepted' });
    const { delivered, gaps } = this.delivery;
    this.#update({
      state: this.#worstState(),
      delivered: delivered + 1,
      gaps: gaps + Number(notice.type === MISSED),
      lastDelivery: formatTime(this.term.clock.now()),
    });
    return true;
  }

  #skipped(notice: Notice, { message }: Receipt): true {
    this.#failing.delete(notice);
    this.#requests.inc({ outcome: 'skipped' });
    const lastError = `${message}; gave up the event ${notice.id}`;
    this.#update({ state: 'refused', skipped: this.delivery.skipped + 1, lastError });
    return true;
  }

  #failed(notice: Notice, { outcome, message }: Receipt): void {
    this.#failing.set(notice, outcome === 'refused' ? 'refused' : 'retrying');
    this.#requests.inc({ outcome });
    const lastError = outcome === 'refused' ? `${message}; check the URL, the secret and the format` : message;
    this.#update({ state: this.#worstState(), lastError });
  }

  #worstState(): string {
    const states = [...this.#failing.values()];
    return ['refused', 'retrying'].find((state) => states.includes(state)) ?? 'ok';
  }

  /** An error that goes on changes nothing, so a dead receiver causes no writes. */
  #update(news: Partial<WebhookDelivery> & { state: string }): void {
    const now = formatTime(this.term.clock.now());
    const isNewState = news.state !== this.delivery.state;
    const isNewError = news.lastError !== undefined && (isNewState || news.lastError !== this.delivery.lastError);
    this.delivery = {
      ...this.delivery,
      ...news,
      ...(isNewState && { since: now }),
      ...(isNewError && { lastErrorTime: now }),
    };
    const { namespace, name: webhook } = this.webhook.metadata;
    if (isNewError) this.term.log.warn({ namespace, webhook, reason: news.lastError }, 'cannot deliver an event');
    this.changes.emit();
  }
}
