import { HOUR, isDnsLabel, MINUTE, parseDuration, SECOND } from '@muster/contracts/core';
import { durationWithin } from '@muster/domain/manifests';
import { reaches, requireWorkOn, type Caller } from '@muster/domain/model';
import type { Bus } from '@muster/platform/nats';
import { LARGEST_BATCH, type Delivery } from '@muster/sdk/client/types';
import type { ConsumerInfo } from '@nats-io/jetstream';
import * as z from 'zod';
import { filterQuery, since } from '../filters.ts';
import { ValidationError } from '../http/problems.ts';
import { route, type Request, type Route } from '../http/route.ts';
import { Consumers, present, type SubscriptionName } from '../subscriptions/consumers.ts';
import { Deliveries } from '../subscriptions/deliveries.ts';
import { ProgressRecords } from '../subscriptions/progress.ts';
import type { HealthView } from '../views/health.ts';

const pullBody = z.strictObject({
  wait: durationWithin(0, MINUTE).default('20s').describe('How long to wait for an event.'),
});
const batchBody = pullBody.extend({
  limit: z.int().min(1).max(LARGEST_BATCH).default(100).describe('The most events to take.'),
});
const receiptBody = z.strictObject({ receipt: z.string().describe('As the pull gave it.') });

const VERDICT_SUMMARIES = {
  ack: 'Say that an event is done, with those before it in its batch',
  extend: 'Keep a batch for another ackWait',
  release: 'Have what is not yet done of a batch given out again',
};

function checked(subscription: SubscriptionName): SubscriptionName {
  if (isDnsLabel(subscription.name)) return subscription;
  const message = "is not a subscription's name; use at most 63 lower-case letters, digits and inner hyphens";
  throw new ValidationError([{ field: 'name', message }]);
}

export function subscriptionRoutes(bus: Bus, health: HealthView, most: number): Route[] {
  const records = new ProgressRecords(bus);
  const consumers = new Consumers(bus, records, most);
  const deliveries = new Deliveries(bus, health, records);
  const spec = filterQuery.pick({ service: true, workload: true }).extend({
    since: since(health.clock)
      .optional()
      .describe("Start with the changes since this time or duration, not each workload's state."),
    ackWait: durationWithin(SECOND, HOUR).optional().describe('How long a worker may hold an event in silence.'),
  });

  function toWorkOn({ path, caller }: { path: SubscriptionName; caller: Caller }): Promise<ConsumerInfo> {
    requireWorkOn(checked(path), caller);
    return consumers.get(path);
  }

  async function pull(request: Request<unknown, { wait: string }>, limit: number): Promise<Delivery[]> {
    const waitMs = parseDuration(request.body.wait);
    return deliveries.pull(await toWorkOn(request), { limit, waitMs, workerLeft: request.signal });
  }

  const routesAt = (path: string, noun: string): Route[] => [
    route('GET', path, {
      id: `get${noun}`,
      summary: 'A durable subscription',
      gives: { 200: { one: 'Subscription' } },
      handle: async (request) => ({ body: present(await consumers.get(checked(request.path))) }),
    }),
    route('PUT', path, {
      id: `put${noun}`,
      summary: 'Make a durable subscription',
      gives: { 200: { when: 'It exists, and keeps its place', one: 'Subscription' }, 201: { one: 'Subscription' } },
      body: spec,
      handle: async (request) => {
        const { info, isNew } = await consumers.put(checked(request.path), request.body);
        return { status: isNew ? 201 : 200, body: present(info) };
      },
    }),
    route('DELETE', path, {
      id: `delete${noun}`,
      summary: 'Delete a durable subscription',
      gives: { 204: {} },
      handle: (request) => consumers.delete(checked(request.path)),
    }),
    route('POST', `${path}/pull`, {
      id: `pull${noun}`,
      summary: 'Take the next event',
      gives: { 200: { one: 'Delivery' }, 204: { when: 'None came within the wait' } },
      role: 'reader',
      body: pullBody,
      handle: async (request) => {
        const [delivery] = await pull(request, 1);
        return delivery && { body: delivery };
      },
    }),
    route('POST', `${path}/pull-batch`, {
      id: `pullBatchOf${noun}`,
      summary: 'Take the next events',
      gives: { 200: { when: 'The batch, which is empty if none came within the wait', list: 'Delivery' } },
      role: 'reader',
      body: batchBody,
      handle: async (request) => ({ items: await pull(request, request.body.limit) }),
    }),
    ...(['ack', 'extend', 'release'] as const).map((verdict) =>
      route('POST', `${path}/${verdict}`, {
        id: `${verdict}${noun}`,
        summary: VERDICT_SUMMARIES[verdict],
        gives: { 204: {} },
        role: 'reader',
        body: receiptBody,
        handle: async (request) => deliveries.settle(await toWorkOn(request), request.body.receipt, verdict),
      }),
    ),
  ];

  return [
    route('GET', '/v1/subscriptions', {
      id: 'listSubscriptionsInAllNamespaces',
      summary: 'All durable subscriptions',
      gives: { 200: { list: 'Subscription' } },
      reach: 'filtered',
      handle: async ({ caller }) => ({ items: await consumers.list(({ namespace }) => reaches(caller, namespace)) }),
    }),
    route('GET', '/v1/namespaces/{namespace}/subscriptions', {
      id: 'listSubscriptions',
      summary: "A namespace's durable subscriptions",
      gives: { 200: { list: 'Subscription' } },
      handle: async ({ path }) => ({ items: await consumers.list(({ namespace }) => namespace === path.namespace) }),
    }),
    ...routesAt('/v1/subscriptions/{name}', 'FleetSubscription'),
    ...routesAt('/v1/namespaces/{namespace}/subscriptions/{name}', 'Subscription'),
  ];
}
