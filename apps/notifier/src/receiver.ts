import type { Webhook, WebhookDelivery } from '@muster/contracts';
import { backoff, formatTime, SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { Emitter, logFailure, takeTurn, type Counter } from '@muster/platform/runtime';
import { post, type Receipt } from '@muster/platform/webhooks';
import type { Format } from './format.ts';
import { formatOf } from './formats.ts';
import { MISSED, type Notice } from './notice.ts';

export const FIRST_RETRY_MS = 250;
export const LONGEST_RETRY_MS = 30 * SECOND;
/** These may find fault with one event. Any other refusal would meet the next one too. */
const BAD_EVENT_STATUSES = [400, 413, 422];
const GONE = 410;

/** One Webhook's URL, and how requests to it fare. */
export class Receiver {
  /** Fires when `delivery` changes. */
  readonly changes = new Emitter();
  readonly format: Format;
  /** The events whose last try failed, by the state that they give. */
  readonly #failing = { refused: new Set<Notice>(), retrying: new Set<Notice>() };
  readonly #requests: Counter<'outcome'>;
  /** Requests are numbered as they begin. This holds how many had when an event was first refused. */
  readonly #refusedAfter = new WeakMap<Notice, number>();
  #begun = 0;
  #latestAccepted = 0;

  constructor(
    private readonly term: Term,
    private readonly webhook: Webhook,
    public delivery: WebhookDelivery,
    private readonly setAside: (notice: Notice, error: string) => Promise<void>,
  ) {
    this.format = formatOf(webhook.spec.format);
    this.#requests = term.metrics.counter('webhook_requests_total', 'Events posted to Webhooks', ['outcome']);
  }

  hasRefused(notice: Notice): boolean {
    return this.#refusedAfter.has(notice);
  }

  /** Whether another event has got through since this one was refused. */
  hasAcceptedSince(notice: Notice): boolean {
    return this.#latestAccepted > (this.#refusedAfter.get(notice) ?? Infinity);
  }

  /** True if the event is accepted or set aside. False if it is refused and must be tried again, or the term ends. */
  async send(notice: Notice): Promise<boolean> {
    const isAtFault = this.hasAcceptedSince(notice);
    const receipt = await this.#post(notice);
    if (!receipt || receipt.outcome === 'accepted') return receipt !== undefined;
    if (!this.hasRefused(notice)) this.#refusedAfter.set(notice, this.#begun);
    if (isAtFault && (await this.#skip(notice, receipt))) return true;
    this.#failed(notice, receipt);
    return false;
  }

  /** For an event that is out of its turn, and is not tried again if it is refused. Undefined if the term ends first. */
  async sendAlone(notice: Notice): Promise<Receipt | undefined> {
    const receipt = await this.#post(notice);
    this.#settle(notice, {});
    return receipt;
  }

  /** False if it was not disabled. */
  enable(): boolean {
    if (this.delivery.state !== 'disabled') return false;
    this.#update({ state: 'ok' });
    return true;
  }

  /** Tries until the answer is about the event itself. Undefined if the term ends first. */
  async #post(notice: Notice): Promise<Receipt | undefined> {
    const { scope } = this.term;
    for (let tries = 1; await this.#whenWelcome(); tries++) {
      if (this.term.isLeading()) {
        const number = ++this.#begun;
        const { spec } = this.webhook;
        const receipt = await post(spec, this.format.render(notice, spec, scope.clock.now()), scope);
        if (receipt.outcome === 'accepted') {
          this.#accepted(notice, number);
          return receipt;
        }
        if (scope.isOver()) break;
        if (BAD_EVENT_STATUSES.includes(receipt.status ?? 0)) return receipt;
        this.#failed(notice, receipt);
      }
      await scope.sleep(backoff(tries, FIRST_RETRY_MS, LONGEST_RETRY_MS));
    }
    return undefined;
  }

  /** Waits while it is disabled, or has asked for a pause. False if the term ends first. */
  async #whenWelcome(): Promise<boolean> {
    const { scope, clock } = this.term;
    const isEnabled = (): boolean => this.delivery.state !== 'disabled';
    for (;;) {
      await takeTurn();
      const pauseMs = Date.parse(this.delivery.retryAt) - clock.now();
      if (scope.isOver()) return false;
      if (pauseMs > 0) await scope.sleep(pauseMs);
      else if (isEnabled()) return true;
      else await this.changes.until(isEnabled, scope.signal);
    }
  }

  #accepted(notice: Notice, number: number): void {
    this.#latestAccepted = Math.max(this.#latestAccepted, number);
    this.#requests.inc({ outcome: 'accepted' });
    const now = this.term.clock.now();
    const { delivered, gaps, retryAt } = this.delivery;
    this.#settle(notice, {
      delivered: delivered + 1,
      gaps: gaps + Number(notice.type === MISSED),
      lastDelivery: formatTime(now),
      retryAt: Date.parse(retryAt) > now ? retryAt : '',
    });
  }

  async #skip(notice: Notice, { message }: Receipt): Promise<boolean> {
    try {
      await this.setAside(notice, message);
    } catch (error) {
      logFailure(this.term.log, error, 'cannot set an event aside; trying again');
      return false;
    }
    this.#requests.inc({ outcome: 'skipped' });
    const lastError = `${message}; set the event ${notice.id} aside`;
    this.#settle(notice, { skipped: this.delivery.skipped + 1, lastError });
    return true;
  }

  #failed(notice: Notice, { outcome, message, status, retryAt }: Receipt): void {
    this.#requests.inc({ outcome });
    const isLater = retryAt !== undefined && !(Date.parse(this.delivery.retryAt) > retryAt);
    const pause = isLater && { retryAt: formatTime(retryAt) };
    if (status === GONE) {
      const { namespace, name } = this.webhook.metadata;
      const lastError = `${message}; correct the URL, or run "muster webhook enable ${name} -n ${namespace}"`;
      return this.#update({ state: 'disabled', lastError });
    }
    const lastError = outcome === 'refused' ? `${message}; check the URL, the secret and the format` : message;
    this.#settle(notice, { lastError, ...pause }, outcome === 'refused' ? 'refused' : 'retrying');
  }

  /** Notes how an event's last try went. The state is the worst of all events'. */
  #settle(notice: Notice, news: Partial<WebhookDelivery>, failure?: 'refused' | 'retrying'): void {
    for (const notices of Object.values(this.#failing)) notices.delete(notice);
    if (failure) this.#failing[failure].add(notice);
    const worst = Object.entries(this.#failing).find(([, notices]) => notices.size > 0)?.[0] ?? 'ok';
    this.#update({ ...news, state: this.delivery.state === 'disabled' ? 'disabled' : worst });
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
