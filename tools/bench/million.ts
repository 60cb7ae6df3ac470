import { SECOND } from '@muster/contracts/core';
import { cpuPercentOf, megabytesOf } from '../usage.ts';
import type { Benchmark } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { registerFleet } from './load.ts';
import { metricOf, startNats } from './processes.ts';

const WORKLOADS = 1_000_000;
/** Longer than a lease, so that an agent whose heartbeats go unheard shows. */
const REST_MS = 15 * SECOND;

/** Registers a million workloads, and leaves them at rest. Memory and CPU are those of NATS and all five services. */
export const million: Benchmark = async ({ scope, scale, connections }) => {
  const workloads = Math.ceil(WORKLOADS * scale);
  const nats = await startNats(scope);
  const muster = await Deployment.start(scope, { natsUrl: nats.url, workloads, connections });
  const perSecond = await registerFleet(muster, workloads);
  await muster.whenAtRest();
  const pids = [nats, ...muster.services].map(({ pid }) => pid);
  const cpu = await Promise.all(pids.map((pid) => cpuPercentOf(pid, REST_MS)));
  const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
  const unknown = await metricOf(muster.service('health-aggregation'), 'workloads', 'state="unknown"');
  return {
    millionRegistrationSeconds: { muster: workloads / perSecond },
    millionMemoryMb: { muster: sum(pids.map((pid) => megabytesOf(pid))) },
    millionIdleCpuPercent: { muster: sum(cpu) },
    millionUnknown: { muster: unknown },
  };
};
