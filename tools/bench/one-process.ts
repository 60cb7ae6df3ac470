import { findNatsServer, startNatsServer } from '@muster/platform/nats-server';
import { startConsul } from '@muster/testing/lab';
import { variablesOf } from '../pack/units.ts';
import { megabytesOf } from '../usage.ts';
import { within, type Benchmark, type Run } from './benchmark.ts';
import { ConsulFleet, HOSTS_PER_TRANSACTION } from './catalog.ts';
import { Deployment } from './deployment.ts';
import { age, registerFleet } from './load.ts';
import { scratchDir } from './processes.ts';

const WORKLOADS = 10_000;

/** Megabytes once the fleet is registered and after ten changes of each workload, and the rate of those. */
type Sizes = readonly [registered: number, aged: number, changesPerSecond: number];

async function ofMuster({ scope, connections }: Run, workloads: number): Promise<Sizes> {
  const place = { binary: await findNatsServer(), dataDir: await scratchDir(scope), port: 0 };
  const nats = await startNatsServer({ ...place, env: variablesOf('muster-nats') });
  scope.defer(() => nats.stop());
  const muster = await Deployment.start(scope, { natsUrl: nats.url, workloads, connections, isOneProcess: true });
  const { pid } = muster.service('gateway');
  // The router's HAProxy is left out, as Consul has none.
  const size = (): number => megabytesOf(nats.pid) + megabytesOf(pid);
  await registerFleet(muster, workloads);
  const registered = size();
  const rate = await age((some) => muster.change(some), workloads);
  return [registered, size(), rate];
}

async function ofConsul({ scope }: Run, workloads: number): Promise<Sizes> {
  const consul = await startConsul(scope);
  const catalog = new ConsulFleet(scope, consul.url, workloads);
  await registerFleet(catalog, workloads);
  const registered = megabytesOf(consul.pid);
  const rate = await age((some) => catalog.write(some), workloads, HOSTS_PER_TRANSACTION);
  return [registered, megabytesOf(consul.pid), rate];
}

/** The memory of `muster serve all` and NATS, beside Consul's with the same small fleet. */
export const oneProcess: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const muster = await within(run, (part) => ofMuster(part, workloads));
  const consul = await within(run, (part) => ofConsul(part, workloads));
  return {
    oneProcessRegisteredMb: { muster: muster[0], consul: consul[0] },
    oneProcessAgedMb: { muster: muster[1], consul: consul[1] },
    oneProcessChangesPerSecond: { muster: muster[2], consul: consul[2] },
  };
};
