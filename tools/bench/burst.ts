import { findNatsServer } from '@muster/platform/nats-server';
import type { Scope } from '@muster/platform/runtime';
import { NatsCluster } from '@muster/testing/lab';
import { secondsFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { Floor } from './floor.ts';
import { hostsFor, workloadsOn } from './layout.ts';
import { registerFleet, type Side } from './load.ts';
import { startNats } from './processes.ts';

const WORKLOADS = 100_000;
const FAILING_SHARE = 0.1;

/** A tenth of the hosts fail all their workloads at once. The time runs until a subscriber has seen the last. */
export const burst: Benchmark = async (run) => ({
  burstSeconds: await onServers(run, 1),
  burstOnClusterSeconds: await onServers(run, 3),
});

async function onServers(run: Run, servers: number): Promise<Figures> {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const muster = await within(run, async ({ scope, connections }) => {
    const deployment = await Deployment.start(scope, {
      natsUrl: await startServers(scope, servers),
      workloads,
      connections,
    });
    await registerFleet(deployment, workloads);
    await deployment.whenAtRest();
    return failMany(deployment, workloads);
  });
  const floor = await within(run, async ({ scope }) => {
    const bare = await Floor.start(scope, { natsUrl: await startServers(scope, servers), workloads });
    await registerFleet(bare, workloads);
    return failMany(bare, workloads);
  });
  return { muster, floor };
}

async function startServers(scope: Scope, count: number): Promise<string> {
  if (count === 1) return (await startNats(scope)).url;
  return (await NatsCluster.start(scope, { binary: await findNatsServer(), sync: true })).url;
}

async function failMany(side: Side, workloads: number): Promise<number> {
  const hosts = Array.from({ length: Math.ceil(hostsFor(workloads) * FAILING_SHARE) }, (_, host) =>
    workloadsOn(host, workloads),
  );
  const seconds = await secondsFor(() => Promise.all(hosts.map((all) => side.change(all))));
  await side.settle?.();
  return seconds;
}
