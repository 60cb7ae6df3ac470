import type { HealthEvent } from '@muster/contracts';
import type { Scope } from '@muster/platform/runtime';
import { AgentFleet } from './agents.ts';
import { within, type Benchmark } from './benchmark.ts';
import { Floor } from './floor.ts';
import { Changes, registerFleet, type Side } from './load.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 10_000;

type Speed = Record<'perSecond' | 'p50Ms' | 'p99Ms', number>;

/** From an agent's report to a subscriber, beside bare JetStream. Each agent has a connection of its own. */
export const changes: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const { muster, sample } = await within(run, ({ scope }) => throughMuster(scope, workloads));
  const { url: natsUrl } = await startNats(run.scope);
  const floor = await speedOf(await Floor.start(run.scope, { natsUrl, workloads, sample }), workloads);
  return {
    smallFleetP50Ms: { muster: muster.p50Ms, floor: floor.p50Ms },
    smallFleetP99Ms: { muster: muster.p99Ms, floor: floor.p99Ms },
    smallFleetChangesPerSecond: { muster: muster.perSecond, floor: floor.perSecond },
  };
};

async function throughMuster(scope: Scope, workloads: number): Promise<{ muster: Speed; sample: HealthEvent }> {
  const { url: natsUrl } = await startNats(scope);
  await Promise.all(['registration', 'health-aggregation'].map((name) => startService(scope, name, natsUrl)));
  const subscriber = await Subscriber.start(scope, natsUrl);
  const muster = await speedOf(new AgentFleet(scope, { natsUrl, subscriber, workloads }), workloads);
  return { muster, sample: subscriber.sample };
}

async function speedOf(side: Side, workloads: number): Promise<Speed> {
  await registerFleet(side, workloads);
  const load = new Changes(side, workloads);
  return { perSecond: await load.perSecond(), ...(await load.latency()) };
}
