import { commands, namesIn } from '@muster/contracts';
import { MINUTE, SECOND } from '@muster/contracts/core';
import { BUS_PING_MS, PeerGraph, WATCHERS_NEEDED, type Host } from '@muster/domain/peers';
import type { Term } from '@muster/platform/election';
import { call } from '@muster/platform/nats';
import { Deadlines, inSlices } from '@muster/platform/runtime';
import type { AgentLeases } from './leases.ts';
import type { View } from './view.ts';
import { keepWatchedAgents } from './watched-agents.ts';

/** In leases: how long a host has to be reached by a neighbour. It hears of them with its next heartbeat. */
const GRACE_LEASES = 1.5;
/** How long a host that nobody reached stays aside. It doubles each time. */
const ASIDE_MS = { first: 30 * SECOND, longest: 10 * MINUTE };

/** Has hosts watch each other, and takes one out of traffic that neither its watchers nor the bus can reach. */
export function watchHosts(term: Term, view: View, leases: AgentLeases, isOn: boolean): PeerGraph {
  const { scope, bus, log, metrics } = term;
  const verdicts = metrics.counter('host_suspicions_total', 'Agents whose hosts were suspected', ['outcome']);
  /** Each is pinged once. One that answers is cut off from its peers, and left to its lease until they reach it again. */
  const suspected = new WeakSet<Host>();
  const aside = new WeakSet<Host>();
  const turns = new Deadlines<Host>(scope, takeTurn, leases.now);
  const graph = new PeerGraph(review);
  const noteWatched = keepWatchedAgents(term, view, (agent) => {
    const host = graph.hostOf(agent);
    return host !== undefined && graph.watchersOf(host).length >= WATCHERS_NEEDED;
  });

  function review(host: Host): void {
    const isSuspected = graph.suspectedBy(host) !== undefined;
    if (isSuspected && !suspected.has(host)) for (const agent of host.members.keys()) void confirm(host, agent);
    suspected[isSuspected ? 'add' : 'delete'](host);
    for (const agent of host.members.keys()) noteWatched(agent);
    if (aside.has(host)) return;
    const leaseMs = leases.get(host.delegate.agent)?.leaseMs ?? 0;
    const isAlone = host.members.size > 0 && graph.watchersOf(host).length === 0;
    turns.set(host, isAlone ? (turns.get(host) ?? leases.now() + GRACE_LEASES * leaseMs) : undefined);
  }

  function takeTurn(host: Host): void {
    if (aside.delete(host)) return graph.readmit(host);
    if (!graph.setAside(host)) return;
    aside.add(host);
    turns.set(host, leases.now() + Math.min(ASIDE_MS.first * 2 ** (host.attempts - 1), ASIDE_MS.longest));
  }

  async function confirm(host: Host, agent: string): Promise<void> {
    const lease = leases.get(agent);
    if (!lease) return;
    const to = namesIn(agent);
    const askedAt = leases.now();
    const ping = { isAnswered: false };
    call(bus, commands.ping, {}, { to }).then(
      () => (ping.isAnswered = true),
      () => undefined,
    );
    await scope.sleep(BUS_PING_MS);
    try {
      // Had this process or its NATS server stalled, the answer would be here before the echo.
      await bus.connection.flush();
    } catch {
      return;
    }
    const by = graph.suspectedBy(host);
    const isDead = by !== undefined && !ping.isAnswered && lease.heardAt <= askedAt && term.isLeading();
    verdicts.inc({ outcome: isDead ? 'unreachable' : 'refuted' });
    if (!isDead) return;
    const names = by
      .map(namesIn)
      .map(({ namespace, name }) => (namespace === to.namespace ? name : `${namespace}/${name}`));
    leases.markUnreachable(agent, lease, names.sort());
    log.warn({ namespace: to.namespace, agent: to.name, watchers: names }, "an agent's host is unreachable");
  }

  function follow(agent: string): void {
    const lease = leases.get(agent);
    const address = lease?.expiredAt === undefined && view.agents.get(agent)?.status.peerAddress;
    if (isOn && lease && address) graph.join({ agent, address, zone: lease.zone });
    else graph.leave(agent);
    noteWatched(agent);
  }
  view.agents.changes.on(scope, ({ key }) => follow(key));
  leases.losses.on(scope, follow);
  void inSlices(scope, view.agents.keys(), follow);
  return graph;
}
