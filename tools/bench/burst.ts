import { findNatsServer } from '@muster/platform/nats-server';
import type { Scope } from '@muster/platform/runtime';
import { NatsCluster } from '@muster/testing/lab';
import { AgentFleet } from './agents.ts';
import { secondsFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { Floor } from './floor.ts';
import { registerFleet, type Side } from './load.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 10_000;

/** Every workload fails at once. The time runs until a subscriber has seen the last, on one server and on three. */
export const burst: Benchmark = async (run) => ({
  burstSeconds: await onServers(run, 1),
  burstOnClusterSeconds: await onServers(run, 3),
});

async function onServers(run: Run, replicas: number): Promise<Figures> {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const { muster, sample } = await within(run, async ({ scope, connections }) => {
    const natsUrl = await startServers(scope, replicas);
    for (const name of ['registration', 'health-aggregation'])
      await startService(scope, name, natsUrl, '--replicas', String(replicas));
    const subscriber = await Subscriber.start(scope, natsUrl);
    const agents = new AgentFleet(scope, { natsUrl, subscriber, workloads, connections });
    return { muster: await failAll(agents, workloads), sample: subscriber.sample };
  });
  const floor = await within(run, async ({ scope }) => {
    const natsUrl = await startServers(scope, replicas);
    return failAll(await Floor.start(scope, { natsUrl, workloads, sample, replicas }), workloads);
  });
  return { muster, floor };
}

async function startServers(scope: Scope, count: number): Promise<string> {
  if (count === 1) return (await startNats(scope)).url;
  return (await NatsCluster.start(scope, { binary: await findNatsServer(), sync: true })).url;
}

async function failAll(side: Side, workloads: number): Promise<number> {
  await registerFleet(side, workloads);
  return secondsFor(() => Promise.all(Array.from({ length: workloads }, (_, index) => side.change(index))));
}
