import { apiCalls, refusedEvents, refusedSubject, type Webhook } from '@muster/contracts';
import { compareText, MusterError } from '@muster/contracts/core';
import { call, type Bus } from '@muster/platform/nats';
import { decodeRecord, readLatest } from '@muster/platform/store';
import type { RefusedEventInfo } from '@muster/sdk/client/types';
import * as z from 'zod';
import { route, type Route } from '../http/route.ts';
import type { WebhookView } from '../views/webhooks.ts';

const WEBHOOK = '/v1/namespaces/{namespace}/webhooks/{name}';

const eventQuery = z.strictObject({
  event: z.string().min(1).max(256).optional().describe('The id of one event. Without it, all.'),
});

async function refusedBy(bus: Bus, { metadata }: Webhook): Promise<RefusedEventInfo[]> {
  const items: RefusedEventInfo[] = [];
  const filter = refusedSubject(metadata.namespace, metadata.name, '*');
  for await (const record of readLatest(bus, refusedEvents.stream, filter)) {
    const event = record.data && decodeRecord(bus, refusedEvents, record.key, record.data);
    if (event?.uid !== metadata.uid) continue;
    const { id, type, source, subject, time, refused, error, resending, data } = event;
    items.push({ id, type, source, subject, time, refused, error, resending, data: JSON.parse(data) as object });
  }
  return items.sort((a, b) => compareText(a.time, b.time));
}

/** What an admin can do about a Webhook's delivery. */
export function webhookRoutes(bus: Bus, webhooks: WebhookView): Route[] {
  const order = (verb: string, id: 'enableWebhook' | 'resendEvents' | 'discardEvents', summary: string): Route =>
    route<{ event?: string }, unknown>('POST', `${WEBHOOK}/${verb}`, {
      id,
      summary,
      gives: { 200: { one: 'Tally' } },
      role: 'admin',
      query: verb === 'enable' ? z.strictObject({}) : eventQuery,
      handle: async ({ path: { namespace, name }, query: { event = '' } }) => {
        if (!webhooks.get(namespace, name).resource.spec.events) {
          throw new MusterError('conflict', `the Webhook ${namespace}/${name} gets no events; give it "events: {}"`);
        }
        return { body: await call(bus, apiCalls[id], { namespace, name, event }) };
      },
    });
  return [
    route('GET', `${WEBHOOK}/refused`, {
      id: 'listRefusedEvents',
      summary: 'The events that are set aside, oldest first',
      gives: { 200: { list: 'RefusedEvent' } },
      role: 'admin',
      handle: async ({ path }) => ({ items: await refusedBy(bus, webhooks.get(path.namespace, path.name).resource) }),
    }),
    order('resend', 'resendEvents', 'Send events that are set aside again'),
    order('discard', 'discardEvents', 'Drop events that are set aside'),
    order('enable', 'enableWebhook', 'Go on with a Webhook that answered 410'),
  ];
}
