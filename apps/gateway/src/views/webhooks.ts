import {
  kinds,
  progressSubject,
  WebhookDelivery,
  webhookProgress,
  type Webhook,
  type WebhookProgress,
} from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import type { Change, Store, Table } from '@muster/platform/store';
import { ResourceView, type Entry } from './resources.ts';

const NOT_TAKEN_UP = WebhookDelivery.create({ state: 'pending' });

/** Webhooks, with the notifier's word on their delivery. */
export class WebhookView extends ResourceView<Webhook> {
  readonly #progress: Table<WebhookProgress>;

  constructor(store: Store) {
    super(store, kinds.Webhook);
    this.#progress = store.table(webhookProgress);
    this.#progress.changes.on(store.bus.context.scope, (change) => this.#publishDelivery(change));
  }

  override entryOf(webhook: Webhook, version: string | undefined): Entry<Webhook> {
    const { metadata, spec } = webhook;
    const progress = this.#progress.get(progressSubject(metadata.namespace, metadata.name));
    const delivery = progress?.uid === metadata.uid ? progress.delivery : NOT_TAKEN_UP;
    return {
      ...super.entryOf(webhook, version),
      joined: spec.events && { delivery },
    };
  }

  #publishDelivery({ previous, current }: Change<WebhookProgress>): void {
    if (!current || this.feed.isIdle || isSame(previous?.delivery, current.delivery)) return;
    this.republish(this.table.get(this.kind.key(current.namespace, current.name)));
  }
}
