import { healthEvents, HealthEvent, streams } from '@muster/contracts';
import type { Lifetime } from '@muster/runtime';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import pLimit from 'p-limit';
import { Agents, workloadName } from './agents.ts';
import type { Benchmark } from './benchmark.ts';
import { measureSpeed, type Speed } from './load.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 10_000;

/** From an agent's report to a subscriber, beside a client that writes the same events straight into JetStream. */
export const changes: Benchmark = async ({ lifetime, scale }) => {
  const workloads = Math.ceil(WORKLOADS * scale);
  const musterSide = lifetime.child();
  const { speed: muster, events } = await throughMuster(musterSide, workloads);
  await musterSide.end();
  const floor = await straightIntoJetStream(lifetime, workloads, events);
  return {
    latencyP50Ms: { muster: muster.p50Ms, floor: floor.p50Ms },
    latencyP99Ms: { muster: muster.p99Ms, floor: floor.p99Ms },
    changesPerSecond: { muster: muster.perSecond, floor: floor.perSecond },
  };
};

async function throughMuster(
  lifetime: Lifetime,
  workloads: number,
): Promise<{ speed: Speed; events: Map<string, HealthEvent> }> {
  const { url: natsUrl } = await startNats(lifetime);
  await Promise.all(['registration', 'health-aggregation'].map((name) => startService(lifetime, name, natsUrl)));
  const subscriber = await Subscriber.start(lifetime, natsUrl);
  const agents = await Agents.start(lifetime, { natsUrl, subscriber, workloads });
  const speed = await measureSpeed(workloads, (index) =>
    subscriber.sees(workloadName(index), agents.flip(index) ? 'unready' : 'healthy'),
  );
  return { speed, events: subscriber.events };
}

async function straightIntoJetStream(
  lifetime: Lifetime,
  workloads: number,
  events: Map<string, HealthEvent>,
): Promise<Speed> {
  const { url } = await startNats(lifetime);
  const connection = await connect({ servers: url, noAsyncTraces: true });
  lifetime.defer(() => connection.close());
  const { name, subjects, history } = streams.health;
  await (
    await jetstreamManager(connection)
  ).streams.add({ name, subjects: [...subjects], max_msgs_per_subject: history });
  const subscriber = await Subscriber.start(lifetime, url);
  const client = jetstream(connection, { timeout: 30_000 });
  const sequences = new Map<string, Promise<number>>();

  async function change(index: number): Promise<void> {
    const workload = workloadName(index);
    const before = subscriber.events.get(workload) ?? HealthEvent.create(events.get(workload));
    const event = { ...before, state: before.state === 'healthy' ? 'unready' : 'healthy' };
    const expect = { lastSubjectSequence: (await sequences.get(workload)) ?? 0 };
    const written = client.publish(healthEvents.keyOf(event), HealthEvent.encode(event), { expect });
    sequences.set(
      workload,
      written.then(({ seq }) => seq),
    );
    await subscriber.sees(workload, event.state);
  }
  await pLimit(256).map(Array(workloads).keys(), change);
  return measureSpeed(workloads, change);
}
