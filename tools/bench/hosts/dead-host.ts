import { get } from 'node:http';
import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { cpuPercentOf } from '../../usage.ts';
import { percentile, waitFor, type Benchmark, type Figures } from '../benchmark.ts';
import { Gossip } from './gossip.ts';
import { Rig, type RigHost } from './rig.ts';

export const HOSTS = 20;
const CUTS = 20;
const MASS_CUTS = 3;
const REQUEST_EVERY_MS = 10;
/** A request that takes longer has gone to the dead host. */
const PROMPT_MS = 250;

type Sample = Readonly<{ subscriber: number; router: number; consul: number }>;

/** Sends requests through the router until the scope ends. Gives when the last was sent that no live host got. */
function sendRequests(scope: Scope, port: number, service: string): () => number {
  let lastLostAt = 0;
  scope.every(REQUEST_EVERY_MS, () => {
    const sentAt = performance.now();
    const options = {
      port,
      agent: false,
      headers: { host: `${service}.default.muster` },
      signal: AbortSignal.timeout(PROMPT_MS),
    };
    const lose = (): unknown => (lastLostAt = Math.max(lastLostAt, sentAt));
    get({ host: '127.0.0.1', ...options }, (response) => response.resume().statusCode === 200 || lose()).on(
      'error',
      lose,
    );
  });
  return () => lastLostAt;
}

/** Seconds from the cut until the last of the hosts is known to be dead. */
async function cut(scope: Scope, rig: Rig, gossip: Gossip, hosts: readonly RigHost[]): Promise<Sample> {
  const requests = scope.child();
  const lastLostAt = sendRequests(requests, rig.routerPort, hosts[0]?.service ?? '');
  // So that no cut is in step with the pings, and the peers of a host that has returned have met it.
  await scope.sleep(2 * SECOND + Math.random() * SECOND);
  const cutAt = performance.now();
  for (const { network } of hosts) network.cut();
  await waitFor('Muster to notice', () => hosts.every((host) => rig.stateOf(host) === 'unknown'));
  const noticedAt = Math.max(...hosts.map(({ name }) => rig.latest.get(name)?.at ?? NaN));
  await scope.sleep(SECOND);
  await requests.end();
  await waitFor('Consul to notice', () => hosts.every(({ name }) => gossip.critical.has(name)));
  const consulAt = Math.max(...hosts.map(({ name }) => gossip.critical.get(name) ?? NaN));

  for (const { network } of hosts) network.mend();
  await Promise.all([rig.whenWell(), gossip.whenWell()]);
  const after = (at: number): number => (at - cutAt) / SECOND;
  return { subscriber: after(noticedAt), router: after(lastLostAt()), consul: after(consulAt) };
}

/** Cuts the link of one host after another, and then of a quarter of them, under both Muster and Consul. */
export const deadHost: Benchmark = async ({ scope, scale }) => {
  const rig = await Rig.start(scope, HOSTS);
  const gossip = await Gossip.start(scope, rig.hosts);
  const single: Sample[] = [];
  for (let at = 0; at < CUTS * scale; at++)
    single.push(await cut(scope, rig, gossip, rig.hosts.slice(at % HOSTS).slice(0, 1)));
  const mass: Sample[] = [];
  for (let at = 0; at < MASS_CUTS * scale; at++) {
    const quarter = rig.hosts.filter((_, number) => number % 4 === at % 4);
    mass.push(await cut(scope, rig, gossip, quarter));
  }
  const meanCpuOf = async (processes: readonly { pid: number }[]): Promise<number> =>
    (await Promise.all(processes.map(({ pid }) => cpuPercentOf(pid, 20 * SECOND)))).reduce((a, b) => a + b) / HOSTS;
  const [muster, consul] = await Promise.all([
    meanCpuOf(rig.hosts.map(({ agent }) => agent)),
    meanCpuOf([...gossip.agents.values()]),
  ]);

  const of = (samples: readonly Sample[], key: keyof Sample, rank: number): number =>
    percentile(
      samples.map((sample) => sample[key]),
      rank,
    );
  const beside = (samples: readonly Sample[], rank: number): Figures => ({
    muster: of(samples, 'subscriber', rank),
    consul: of(samples, 'consul', rank),
  });
  return {
    deadHostP50Seconds: beside(single, 50),
    deadHostP99Seconds: beside(single, 99),
    deadHostRouterP50Seconds: { muster: of(single, 'router', 50) },
    deadHostRouterP99Seconds: { muster: of(single, 'router', 99) },
    deadQuarterP50Seconds: beside(mass, 50),
    deadQuarterSlowestSeconds: beside(mass, 100),
    watchingAgentCpuPercent: { muster, consul },
  };
};
