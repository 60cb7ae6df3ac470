import { DAY, SECOND } from '@muster/contracts/core';
import { PeerGraph, Watcher, type Host } from '@muster/domain/peers';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { percentile, type Benchmark } from '../benchmark.ts';
import { Episode, type Fault } from './episode.ts';

const HOSTS = 10_000;
const HOSTS_PER_RACK = 25;
/** A host that is still in traffic after this long is left to its lease. */
const DEATH_MS = 3 * SECOND;
/** How many of each fault a host has in a day. A rack's strike all of its hosts at once. */
const RATES = { death: 0.1, pause: 1, loss: 0.2, peers: 0.1, bus: 0.1, rackDeath: 0.002, rackPeers: 0.002 };

function drawFaults(hosts: readonly Host[], random: () => number): Fault[] {
  const between = (least: number, most: number): number => least + random() * (most - least);
  const one = (sort: Fault['sort'], host: Host, from: number, ms: number): Fault => ({
    sort,
    host,
    from,
    to: from + ms,
  });
  const rackOf = (index: number): Host[] => hosts.slice(index - (index % HOSTS_PER_RACK)).slice(0, HOSTS_PER_RACK);
  const draw: Record<keyof typeof RATES, (host: Host, from: number, index: number) => Fault[]> = {
    death: (host, from) => [one('death', host, from, DEATH_MS)],
    pause: (host, from) => [one('pause', host, from, between(100, 8 * SECOND))],
    // A host whose network is in trouble often has more of it.
    loss: (host, from) => [
      { ...one('loss', host, from, 20 * SECOND), loss: { share: between(0.01, 0.1), jitterMs: between(0, 100) } },
      ...(random() < 0.25 ? [one('pause', host, from + between(0, 15 * SECOND), 4 * SECOND)] : []),
    ],
    peers: (host, from) => [one('peers', host, from, between(SECOND, 20 * SECOND))],
    bus: (host, from) => [one('bus', host, from, between(SECOND, 6 * SECOND))],
    rackDeath: (_host, from, index) => rackOf(index).map((host) => one('death', host, from, DEATH_MS)),
    rackPeers: (_host, from, index) => rackOf(index).map((host) => one('peers', host, from, 10 * SECOND)),
  };
  const faults = Object.entries(RATES).flatMap(([sort, rate]) =>
    Array.from({ length: Math.round(rate * hosts.length) }, () => {
      const index = Math.floor(random() * hosts.length);
      return hosts[index] ? draw[sort as keyof typeof RATES](hosts[index], random() * DAY, index) : [];
    }),
  );
  return faults.flat().sort((a, b) => a.from - b.from);
}

/** Groups faults that overlap in time and share a host nearby. Between such episodes every packet arrives, and no view changes. */
function* episodesOf(
  faults: readonly Fault[],
  around: (host: Host) => Host[],
): Generator<{ hosts: Set<Host>; faults: Fault[] }> {
  let open: { hosts: Set<Host>; faults: Fault[]; end: number }[] = [];
  for (const fault of faults) {
    yield* open.filter(({ end }) => end < fault.from);
    open = open.filter(({ end }) => end >= fault.from);
    const near = around(fault.host).flatMap(around);
    const touched = open.filter(({ hosts }) => near.some((host) => hosts.has(host)));
    const merged = {
      hosts: new Set([...near, ...touched.flatMap(({ hosts }) => [...hosts])]),
      faults: [fault, ...touched.flatMap((episode) => episode.faults)],
      end: Math.max(fault.to + 2 * SECOND, ...touched.map(({ end }) => end)),
    };
    open = [...open.filter((episode) => !touched.includes(episode)), merged];
  }
  yield* open;
}

/** `seconds` has Infinity for a death that was left to the lease. */
export function simulateDay(
  seed: number,
  hostCount: number,
): { faults: number; seconds: number[]; falseAlarms: number } {
  const generator = xoroshiro128plus(seed);
  const random = (): number => uniformFloat64(generator);
  let episode: Episode | undefined;
  const graph = new PeerGraph((host) => episode?.review(host));
  const agents = Array.from({ length: hostCount }, (_, index) => `vm-${index}`);
  for (const [index, agent] of agents.entries())
    graph.join({
      agent,
      address: `10.0.${index >> 8}.${index & 255}:7412`,
      zone: `zone-${Math.floor((3 * index) / hostCount)}`,
    });
  const hosts = agents.flatMap((agent) => graph.hostOf(agent) ?? []);
  const byAddress = new Map(hosts.map((host) => [host.delegate.address, host]));
  const around = (host: Host): Host[] =>
    graph.hear(host.delegate.agent, new Watcher().view)?.peers.flatMap((address) => byAddress.get(address) ?? []) ?? [];

  const all = drawFaults(hosts, random);
  const outcome = { faults: all.length, seconds: [] as number[], falseAlarms: 0 };
  for (const { hosts: near, faults } of episodesOf(all, around)) {
    episode = new Episode(graph, random, near, faults);
    episode.play();
    const deaths = faults.filter(({ sort }) => sort === 'death');
    const isOf = (death: Fault, { host, at }: Episode['verdicts'][number]): boolean =>
      host === death.host && at >= death.from && at <= death.to;
    for (const death of deaths)
      outcome.seconds.push(
        ((episode.verdicts.find((verdict) => isOf(death, verdict))?.at ?? Infinity) - death.from) / SECOND,
      );
    outcome.falseAlarms += episode.verdicts.filter((verdict) => !deaths.some((death) => isOf(death, verdict))).length;
  }
  return outcome;
}

/** A day in a fleet with deaths, pauses, loss and partitions, on the code that decides. */
export const simulatedDay: Benchmark = ({ scale }) => {
  const { faults, seconds, falseAlarms } = simulateDay(1, Math.ceil(HOSTS * scale));
  return Promise.resolve({
    simulatedFaults: { muster: faults },
    simulatedDeaths: { muster: seconds.length },
    simulatedP50Seconds: { muster: percentile(seconds, 50) },
    simulatedP99Seconds: { muster: percentile(seconds, 99) },
    simulatedLeftToLease: { muster: seconds.filter((each) => each === Infinity).length },
    simulatedFalseAlarms: { muster: falseAlarms },
  });
};
