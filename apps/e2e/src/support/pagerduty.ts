import { startHttpServer } from '@muster/testing';
import * as z from 'zod';

const common = { routing_key: z.string().length(32), dedup_key: z.string().min(1).max(255) };
const text = z.string().min(1);

/** What the Events API v2 takes, by its reference. */
const event = z.discriminatedUnion('event_action', [
  z.strictObject({
    ...common,
    event_action: z.literal('trigger'),
    client: text.optional(),
    client_url: z.url().optional(),
    payload: z.strictObject({
      summary: text.max(1024),
      source: text,
      severity: z.enum(['critical', 'error', 'warning', 'info']),
      timestamp: z.iso.datetime().optional(),
      ...{ component: text.optional(), group: text.optional(), class: text.optional() },
      custom_details: z.looseObject({}).optional(),
    }),
  }),
  z.strictObject({ ...common, event_action: z.enum(['acknowledge', 'resolve']) }),
]);

/** It refuses what PagerDuty would. */
export async function startPagerDuty() {
  const server = await startHttpServer();
  const accepted = [];
  server.answerAll((body) => {
    const { data } = event.safeParse(JSON.parse(body));
    if (!data || Buffer.byteLength(body) > 512_000) return 400;
    accepted.push(data);
    return 202;
  });
  return { server, accepted, spec: { url: `${server.url}/v2/enqueue`, format: 'pagerduty', secret: 'k'.repeat(32) } };
}
