import type { Store } from '@muster/bus';
import { kinds, type Webhook } from '@muster/contracts';
import { ResourceView, type Entry } from './resources.ts';

/** Webhooks without their secrets. Whatever a route or a watch shows has been made an entry first. */
export class WebhookView extends ResourceView<Webhook> {
  constructor(store: Store) {
    super(store, kinds.Webhook);
  }

  override entryOf(webhook: Webhook, version: string | undefined): Entry<Webhook> {
    return super.entryOf({ ...webhook, spec: { ...webhook.spec, secret: '' } }, version);
  }
}
