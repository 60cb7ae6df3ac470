import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '@muster/contracts/core';
import { startConsul } from '@muster/testing/lab';
import { cpuMsOf, cpuPercentOf, megabytesOf } from '../usage.ts';
import { secondsFor, waitFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { ConsulFleet, HOSTS_PER_TRANSACTION } from './catalog.ts';
import { Deployment } from './deployment.ts';
import { Floor } from './floor.ts';
import { age, registerFleet, Storm, type Side } from './load.ts';
import { startNats } from './processes.ts';

const WORKLOADS = 100_000;
const RATE_MS = 30 * SECOND;
/** For the floor's rates. */
const FLOOR_MS = 3 * SECOND;
const IDLE_MS = 6 * SECOND;
const KEYS = [
  ...['latencyP50Ms', 'latencyP99Ms', 'changesPerSecond', 'wholeHostChangesPerSecond', 'changesPerSecondNoSync'],
  ...['registrationsPerSecond', 'memoryMb', 'idleCpuPercent', 'coldStartSeconds', 'loadGeneratorCpuPercent'],
] as const;

type Measures = Partial<Record<(typeof KEYS)[number], number>>;
type Processes = readonly Readonly<{ name: string; pid: number }>[];

/** Muster, Consul and bare JetStream, one after another, with the same fleet and the same load. */
export const fleet: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const muster = await within(run, (part) => throughMuster(part, workloads));
  const consul = await within(run, (part) => throughConsul(part, workloads));
  const floor = await within(run, (part) => straightIntoJetStream(part, workloads));
  const figuresOf = (key: keyof Measures): Figures => ({ muster: muster[key], consul: consul[key], floor: floor[key] });
  return Object.fromEntries(KEYS.map((key) => [key, figuresOf(key)]));
};

/** Memory is read last, so that it includes what the load has left behind. */
async function putToWork(side: Side, workloads: number, processes: Processes, rateMs = RATE_MS): Promise<Measures> {
  const all = [...processes, { name: 'load generator', pid: process.pid }];
  const storm = new Storm(side, workloads, 'workload');
  const before = all.map(({ pid }) => cpuMsOf(pid));
  const { changes, perSecond: changesPerSecond } = await storm.sustain(rateMs);
  const cpuMs = all.map(({ pid }, index) => cpuMsOf(pid) - (before[index] ?? 0));
  const { p50Ms: latencyP50Ms, p99Ms: latencyP99Ms } = await storm.latency();
  await storm.end();
  const hostStorm = new Storm(side, workloads, 'host');
  const { perSecond: wholeHostChangesPerSecond } = await hostStorm.sustain(rateMs);
  await hostStorm.end();

  const megabytes = processes.map(({ pid }) => megabytesOf(pid));
  for (const [index, { name }] of all.entries()) {
    const memory = index < megabytes.length ? `, ${megabytes[index]?.toFixed(0)} MB` : '';
    console.error(`  ${name}: ${((1000 * (cpuMs[index] ?? 0)) / changes).toFixed(1)} µs of CPU a change${memory}`);
  }
  console.error(`  ${changesPerSecond.toFixed(0)} changes a second`);
  const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
  return {
    ...{ changesPerSecond, wholeHostChangesPerSecond, latencyP50Ms, latencyP99Ms, memoryMb: sum(megabytes) },
    loadGeneratorCpuPercent: (100 * (cpuMs.at(-1) ?? 0)) / sum(cpuMs),
  };
}

/** Leaves a few workloads failing, and gives the test of an answer that is to list them. */
async function failSome(side: Side, workloads: number): Promise<(listed: readonly number[]) => boolean> {
  const failing = Array.from({ length: 5 }, (_, index) => Math.floor((index * workloads) / 5));
  for (const index of failing) await side.change([index]);
  return (listed) =>
    isDeepStrictEqual(
      listed.toSorted((a, b) => a - b),
      failing,
    );
}

async function throughMuster({ scope, connections }: Run, workloads: number): Promise<Measures> {
  const nats = await startNats(scope);
  const muster = await Deployment.start(scope, { natsUrl: nats.url, workloads, connections });
  const registrationsPerSecond = await registerFleet(muster, workloads);
  await age((some) => muster.change(some), workloads);
  const measures = await putToWork(muster, workloads, [{ name: 'NATS', pid: nats.pid }, ...muster.services]);
  const idleCpuPercent = await cpuPercentOf(muster.service('health-aggregation').pid, IDLE_MS);

  const isRight = await failSome(muster, workloads);
  await Promise.all([muster.killServices(), nats.kill()]);
  // A start reads the store and writes next to nothing, so this one also serves to turn the syncs off.
  const coldStartSeconds = await secondsFor(async () => {
    await Promise.all([nats.restart('default'), muster.startServices()]);
    await waitFor('the right answer', async () => isRight(await muster.listFailing()));
  });
  await muster.whenAtRest();
  await muster.subscribe();
  const { perSecond: changesPerSecondNoSync } = await new Storm(muster, workloads, 'workload').sustain(RATE_MS);
  return { ...measures, registrationsPerSecond, idleCpuPercent, coldStartSeconds, changesPerSecondNoSync };
}

async function throughConsul({ scope }: Run, workloads: number): Promise<Measures> {
  const consul = await startConsul(scope);
  const watching = scope.child();
  const catalog = new ConsulFleet(scope, consul.url, workloads);
  const registrationsPerSecond = await registerFleet(catalog, workloads);
  await age((some) => catalog.write(some), workloads, HOSTS_PER_TRANSACTION);
  catalog.watch(watching);

  // Which of its two routes is the better changes from run to run, so each gets the whole time.
  catalog.route = 'catalog/register';
  const storm = new Storm(catalog, workloads, 'workload');
  const other = { ...(await storm.sustain(RATE_MS)), ...(await storm.latency()) };
  console.error(`  Consul, by ${catalog.route}: ${other.perSecond.toFixed(0)} changes a second`);
  await storm.end();
  catalog.route = 'txn';
  const measures = await putToWork(catalog, workloads, [{ name: `Consul, by ${catalog.route}`, pid: consul.pid }]);

  const isRight = await failSome(catalog, workloads);
  await watching.end();
  await consul.kill();
  const coldStartSeconds = await secondsFor(async () => {
    await consul.restart();
    await waitFor('the right answer', async () => isRight(await catalog.listFailing()));
  });
  const changesPerSecond = Math.max(measures.changesPerSecond ?? 0, other.perSecond);
  return {
    ...measures,
    changesPerSecond,
    latencyP50Ms: Math.min(measures.latencyP50Ms ?? Infinity, other.p50Ms),
    latencyP99Ms: Math.min(measures.latencyP99Ms ?? Infinity, other.p99Ms),
    // It has no setting that stops it from syncing.
    changesPerSecondNoSync: changesPerSecond,
    registrationsPerSecond,
    coldStartSeconds,
  };
}

async function straightIntoJetStream({ scope }: Run, workloads: number): Promise<Measures> {
  const nats = await startNats(scope);
  const floor = await Floor.start(scope, { natsUrl: nats.url, workloads });
  const registrationsPerSecond = await registerFleet(floor, workloads);
  const measures = await putToWork(floor, workloads, [{ name: 'Bare JetStream', pid: nats.pid }], FLOOR_MS);
  await floor.settle();
  await nats.restart('default');
  await floor.whenConnected();
  const { perSecond: changesPerSecondNoSync } = await new Storm(floor, workloads, 'workload').sustain(FLOOR_MS);
  return { ...measures, registrationsPerSecond, changesPerSecondNoSync };
}
