import { HealthEvent, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import { Client } from '@muster/sdk/client';
import { storeEvents } from '@muster/testing/lab';
import { jetstream } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { cpuMsOf } from '../usage.ts';
import type { Benchmark } from './benchmark.ts';
import { startNats, startService } from './processes.ts';

const EVENTS = 50_000;
/** A NATS client gets one event at a time, so it takes only this share of them. */
const PLAIN_SHARE = 0.1;
const CHANGES_PER_WORKLOAD = 10;

type Measures = Readonly<{ rate: number; cpuUs: number }>;

/** How fast one worker clears a durable subscription's backlog: through the gateway, and as a plain NATS client. */
export const durable: Benchmark = async ({ scope, scale }) => {
  const count = Math.ceil(EVENTS * scale);
  const { url: natsUrl, pid: natsPid } = await startNats(scope);
  const gateway = await startService(scope, 'gateway', natsUrl);
  const { subscriptions } = new Client(gateway);
  const overHttp = await subscriptions.ensure({ namespace: 'default', name: 'http' }, {});
  const overNats = await subscriptions.ensure({ namespace: 'default', name: 'nats' }, {});
  const connection = await connect({ servers: natsUrl, noAsyncTraces: true });
  scope.defer(() => connection.close());
  const client = jetstream(connection, { timeout: 30_000 });
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const events = Array.from({ length: count }, (_, index) => {
    const workload = `w-${Math.floor(index / CHANGES_PER_WORKLOAD)}`;
    const revision = (index % CHANGES_PER_WORKLOAD) + 1;
    return HealthEvent.create({ namespace: 'default', workload, uid: workload, revision, state: 'healthy' });
  });
  await storeEvents(Bus.forService(host.context('bench'), { natsUrl }), events);

  const cpuMs = (): number => cpuMsOf(natsPid) + cpuMsOf(gateway.pid) + cpuMsOf(process.pid);
  /** `isLast` counts an event. The CPU time is that of NATS, the gateway and the worker together. */
  async function measure(events: number, work: (isLast: () => boolean) => Promise<void>): Promise<Measures> {
    const [start, cpuBefore] = [performance.now(), cpuMs()];
    let taken = 0;
    await work(() => ++taken === events);
    return { rate: (1000 * events) / (performance.now() - start), cpuUs: (1000 * (cpuMs() - cpuBefore)) / events };
  }
  const muster = await measure(count, (isLast) => {
    const stop = new AbortController();
    return subscriptions.work(overHttp, () => isLast() && stop.abort(), { signal: stop.signal });
  });
  const floor = await measure(Math.ceil(count * PLAIN_SHARE), async (isLast) => {
    for await (const message of await (await client.consumers.get(streams.health.name, overNats.consumer)).consume()) {
      message.ack();
      if (isLast()) return;
    }
  });
  return {
    durableEventsPerSecond: { muster: muster.rate, floor: floor.rate },
    durableCpuUsPerEvent: { muster: muster.cpuUs, floor: floor.cpuUs },
  };
};
