import type { HealthEvent } from '@muster/contracts';
import { startConsul } from '@muster/lab';
import { SECOND } from '@muster/model';
import { Agents } from './agents.ts';
import { secondsFor, waitFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { Catalog } from './catalog.ts';
import { Floor } from './floor.ts';
import { hostsFor } from './layout.ts';
import { Changes, registerFleet, type Side } from './load.ts';
import { isBusy, startNats, startService, type RunningService } from './processes.ts';
import { Subscriber } from './subscriber.ts';
import { cpuPercentOf, megabytesOf } from '../usage.ts';

const WORKLOADS = 100_000;
const CORE = ['health-aggregation', 'registration', 'membership', 'remediation'];
const IDLE_MS = 10 * SECOND;
const KEYS = [
  ...['latencyP50Ms', 'latencyP99Ms', 'changesPerSecond', 'changesPerSecondNoSync'],
  ...['registrationsPerSecond', 'memoryMb', 'idleCpuPercent', 'coldStartSeconds'],
] as const;

type Measures = Partial<Record<(typeof KEYS)[number], number>>;
type Worked = Required<Omit<Measures, 'changesPerSecondNoSync' | 'idleCpuPercent' | 'coldStartSeconds'>>;

/** Muster, Consul and bare JetStream, one after another, with the same fleet and the same load. */
export const fleet: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const { muster, sample } = await within(run, (part) => throughMuster(part, workloads));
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

async function throughMuster(run: Run, workloads: number): Promise<{ muster: Measures; sample: HealthEvent }> {
  const { lifetime, connections } = run;
  const nats = await startNats(lifetime);
  const start = (name: string): Promise<RunningService> => startService(lifetime, name, nats.url);
  const services = await Promise.all(CORE.map(start));
  const subscriber = await Subscriber.start(lifetime, nats.url);
  const agents = new Agents(lifetime, { natsUrl: nats.url, subscriber, workloads, connections });
  const changes = new Changes(agents, workloads);
  const pids = [nats, ...services].map(({ pid }) => pid);
  const measures = await putToWork(agents, changes, workloads, pids);
  const idleCpuPercent = await cpuPercentOf(services[0]?.pid ?? 0, IDLE_MS);

  const settle = (): Promise<void> =>
    waitFor('the services to rest', async () => !(await Promise.all(services.map(isBusy))).includes(true));
  agents.welcomed.clear();
  await nats.restart('default');
  await waitFor('the agents to be back', () => agents.welcomed.size === hostsFor(workloads));
  await settle();
  const changesPerSecondNoSync = await changes.perSecond();

  let coldStartSeconds = 0;
  for (const [index, service] of services.entries()) {
    await settle();
    await service.stop();
    const seconds = await secondsFor(async () => (services[index] = await start(service.name)));
    coldStartSeconds = Math.max(coldStartSeconds, seconds);
  }
  const muster = { ...measures, idleCpuPercent, changesPerSecondNoSync, coldStartSeconds };
  return { muster, sample: subscriber.sample };
}

async function throughConsul({ lifetime }: Run, workloads: number): Promise<Measures> {
  const consul = await startConsul(lifetime);
  const load = lifetime.child();
  const catalog = new Catalog(load, consul.url, workloads);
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

async function straightIntoJetStream({ lifetime }: Run, workloads: number, sample: HealthEvent): Promise<Measures> {
  const nats = await startNats(lifetime);
  const floor = await Floor.start(lifetime, { natsUrl: nats.url, workloads, sample });
  const changes = new Changes(floor, workloads);
  const measures = await putToWork(floor, changes, workloads, [nats.pid]);
  await nats.restart('default');
  await floor.whenConnected();
  return { ...measures, changesPerSecondNoSync: await changes.perSecond() };
}
