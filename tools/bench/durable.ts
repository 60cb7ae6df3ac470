import { HealthEvent, healthEvents, streams } from '@muster/contracts';
import { Client } from '@muster/sdk/client';
import { jetstream } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import pLimit from 'p-limit';
import type { Benchmark } from './benchmark.ts';
import { startNats, startService } from './processes.ts';

const EVENTS = 5000;
const CHANGES_PER_WORKLOAD = 10;

/** How fast one worker clears a durable subscription's backlog: through the gateway, and as a plain NATS client. */
export const durable: Benchmark = async ({ scope, scale }) => {
  const count = Math.ceil(EVENTS * scale);
  const { url: natsUrl } = await startNats(scope);
  const { subscriptions } = new Client(await startService(scope, 'gateway', natsUrl));
  const overHttp = await subscriptions.ensure({ namespace: 'default', name: 'http' }, {});
  const overNats = await subscriptions.ensure({ namespace: 'default', name: 'nats' }, {});
  const connection = await connect({ servers: natsUrl, noAsyncTraces: true });
  scope.defer(() => connection.close());
  const client = jetstream(connection, { timeout: 30_000 });
  await pLimit(256).map(Array(count).keys(), (index) => {
    const workload = `w-${Math.floor(index / CHANGES_PER_WORKLOAD)}`;
    const revision = (index % CHANGES_PER_WORKLOAD) + 1;
    const event = HealthEvent.create({ namespace: 'default', workload, uid: workload, revision, state: 'healthy' });
    return client.publish(healthEvents.keyOf(event), HealthEvent.encode(event));
  });

  /** `isLast` counts an event. */
  async function rateOf(work: (isLast: () => boolean) => Promise<void>): Promise<number> {
    const start = performance.now();
    let taken = 0;
    await work(() => ++taken === count);
    return (1000 * count) / (performance.now() - start);
  }
  const muster = await rateOf((isLast) => {
    const stop = new AbortController();
    return subscriptions.work(overHttp, () => isLast() && stop.abort(), { signal: stop.signal });
  });
  const floor = await rateOf(async (isLast) => {
    for await (const message of await (await client.consumers.get(streams.health.name, overNats.consumer)).consume()) {
      message.ack();
      if (isLast()) return;
    }
  });
  return { durableEventsPerSecond: { muster, floor } };
};
