import type { HealthEvent } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { startConsul } from '@muster/testing/lab';
import { cpuPercentOf, megabytesOf } from '../usage.ts';
import { AgentFleet } from './agents.ts';
import { secondsFor, waitFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { ConsulFleet } from './catalog.ts';
import { Floor } from './floor.ts';
import { Changes, registerFleet, type Side } from './load.ts';
import { isBusy, startNats, startService, type RunningNats, type RunningService, type Sync } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 100_000;
const CORE = ['health-aggregation', 'registration', 'membership', 'remediation'];
const IDLE_MS = 10 * SECOND;
const KEYS = [
  ...['latencyP50Ms', 'latencyP99Ms', 'changesPerSecond', 'changesPerSecondNoSync'],
  ...['registrationsPerSecond', 'memoryMb', 'idleCpuPercent', 'coldStartSeconds'],
] as const;

type Measures = Partial<Record<(typeof KEYS)[number], number>>;
type Muster = Readonly<{ nats: RunningNats; services: RunningService[]; subscriber: Subscriber; agents: AgentFleet }>;
type Worked = Required<Omit<Measures, 'changesPerSecondNoSync' | 'idleCpuPercent' | 'coldStartSeconds'>>;

/** Muster, Consul and bare JetStream, one after another, with the same fleet and the same load. */
export const fleet: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const { muster, sample } = await within(run, (part) => throughMuster(part, workloads));
  muster.changesPerSecondNoSync = await within(run, (part) => throughMusterWithoutSync(part, workloads));
  const consul = await within(run, (part) => throughConsul(part, workloads));
  const floor = await within(run, (part) => straightIntoJetStream(part, workloads, sample));
  const figuresOf = (key: keyof Measures): Figures => ({ muster: muster[key], consul: consul[key], floor: floor[key] });
  return Object.fromEntries(KEYS.map((key) => [key, figuresOf(key)]));
};

/** Memory is read last, so that it includes what the load has left behind. */
async function putToWork(side: Side, changes: Changes, workloads: number, pids: number[]): Promise<Worked> {
  const registrationsPerSecond = await registerFleet(side, workloads);
  const changesPerSecond = await changes.perSecond();
  const { p50Ms: latencyP50Ms, p99Ms: latencyP99Ms } = await changes.latency();
  const memoryMb = pids.reduce((sum, pid) => sum + megabytesOf(pid), 0);
  return { registrationsPerSecond, changesPerSecond, latencyP50Ms, latencyP99Ms, memoryMb };
}

async function startMuster({ scope, connections }: Run, workloads: number, sync: Sync): Promise<Muster> {
  const nats = await startNats(scope, sync);
  const services = await Promise.all(CORE.map((name) => startService(scope, name, nats.url)));
  const subscriber = await Subscriber.start(scope, nats.url);
  const agents = new AgentFleet(scope, { natsUrl: nats.url, subscriber, workloads, connections });
  return { nats, services, subscriber, agents };
}

async function throughMuster(run: Run, workloads: number): Promise<{ muster: Measures; sample: HealthEvent }> {
  const { nats, services, subscriber, agents } = await startMuster(run, workloads, 'always');
  const pids = [nats, ...services].map(({ pid }) => pid);
  const measures = await putToWork(agents, new Changes(agents, workloads), workloads, pids);
  const idleCpuPercent = await cpuPercentOf(services[0]?.pid ?? 0, IDLE_MS);

  let coldStartSeconds = 0;
  const isAtRest = async (): Promise<boolean> => !(await Promise.all(services.map(isBusy))).includes(true);
  // Health-aggregation goes last, since it is busy for longest afterwards.
  for (const [index, service] of [...services.entries()].reverse()) {
    await waitFor('the services to rest', isAtRest);
    await service.stop();
    const start = async (): Promise<unknown> =>
      (services[index] = await startService(run.scope, service.name, nats.url));
    coldStartSeconds = Math.max(coldStartSeconds, await secondsFor(start));
  }
  return { muster: { ...measures, idleCpuPercent, coldStartSeconds }, sample: subscriber.sample };
}

/** On a fleet of its own: that is sooner registered than the first is back from a restart of NATS. */
async function throughMusterWithoutSync(run: Run, workloads: number): Promise<number> {
  const { agents } = await startMuster(run, workloads, 'default');
  await registerFleet(agents, workloads);
  return new Changes(agents, workloads).perSecond();
}

async function throughConsul({ scope }: Run, workloads: number): Promise<Measures> {
  const consul = await startConsul(scope);
  const load = scope.child();
  const catalog = new ConsulFleet(load, consul.url, workloads);
  const changes = new Changes(catalog, workloads);
  const measures = await putToWork(catalog, changes, workloads, [consul.pid]);
  // Consul has a second route for a change, and the better figure counts.
  catalog.route = 'txn';
  const changesPerSecond = Math.max(measures.changesPerSecond, await changes.perSecond());
  const { p50Ms, p99Ms } = await changes.latency();
  await load.end();
  await consul.kill();
  const coldStartSeconds = await secondsFor(() => consul.restart());
  return {
    ...measures,
    latencyP50Ms: Math.min(measures.latencyP50Ms, p50Ms),
    latencyP99Ms: Math.min(measures.latencyP99Ms, p99Ms),
    changesPerSecond,
    // It has no setting that stops it from syncing.
    changesPerSecondNoSync: changesPerSecond,
    coldStartSeconds,
  };
}

async function straightIntoJetStream({ scope }: Run, workloads: number, sample: HealthEvent): Promise<Measures> {
  const nats = await startNats(scope);
  const floor = await Floor.start(scope, { natsUrl: nats.url, workloads, sample });
  const changes = new Changes(floor, workloads);
  const measures = await putToWork(floor, changes, workloads, [nats.pid]);
  await nats.restart('default');
  await floor.whenConnected();
  return { ...measures, changesPerSecondNoSync: await changes.perSecond() };
}
