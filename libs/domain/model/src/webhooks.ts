import type { Webhook } from '@muster/contracts';

/** Such a format carries incidents alone, and needs no filter. */
export const isForPaging = (format: string): boolean => format === 'pagerduty' || format === 'alertmanager';

/** The Webhook with the types of event that its format carries spelt out. */
export function withEventTypes(webhook: Webhook): Webhook {
  const { format, events } = webhook.spec;
  if (!events || !(isForPaging(format) || (format === 'slack' && events.types.length === 0))) return webhook;
  return { ...webhook, spec: { ...webhook.spec, events: { ...events, types: ['incident'] } } };
}
