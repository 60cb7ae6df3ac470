import type { WebhookSpec } from '@muster/contracts';
import type { Delivery } from '@muster/platform/webhooks';
import type { Notice } from './notice.ts';

export interface Format {
  /** How many requests may be under way for each stream. */
  readonly width: number;
  shows(notice: Notice): boolean;
  render(notice: Notice, spec: WebhookSpec, now: number): Delivery;
  /** How often the receiver must be told that an incident is still open. */
  readonly remindMs?: number;
}
