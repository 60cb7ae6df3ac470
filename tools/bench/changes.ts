import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { AgentFleet } from './agents.ts';
import { within, type Benchmark } from './benchmark.ts';
import { Floor } from './floor.ts';
import { registerFleet, Storm, type Side } from './load.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 10_000;
const WARM_UP_MS = 3 * SECOND;
const RATE_MS = 10 * SECOND;

type Speed = Record<'perSecond' | 'p50Ms' | 'p99Ms', number>;

/** From an agent's report to a subscriber, beside bare JetStream. Each agent has a connection of its own. */
export const changes: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const muster = await within(run, ({ scope }) => throughMuster(scope, workloads));
  const { url: natsUrl } = await startNats(run.scope);
  const floor = await speedOf(await Floor.start(run.scope, { natsUrl, workloads }), workloads);
  return {
    smallFleetP50Ms: { muster: muster.p50Ms, floor: floor.p50Ms },
    smallFleetP99Ms: { muster: muster.p99Ms, floor: floor.p99Ms },
    smallFleetChangesPerSecond: { muster: muster.perSecond, floor: floor.perSecond },
  };
};

async function throughMuster(scope: Scope, workloads: number): Promise<Speed> {
  const { url: natsUrl } = await startNats(scope);
  await Promise.all(['registration', 'health-aggregation'].map((name) => startService(scope, name, natsUrl)));
  const subscriber = await Subscriber.start(scope, natsUrl);
  return speedOf(new AgentFleet(scope, { natsUrl, subscriber, workloads }), workloads);
}

async function speedOf(side: Side, workloads: number): Promise<Speed> {
  await registerFleet(side, workloads);
  const storm = new Storm(side, workloads, 'workload');
  await storm.sustain(WARM_UP_MS);
  return { perSecond: (await storm.sustain(RATE_MS)).perSecond, ...(await storm.latency()) };
}
