import { agentCalls, commands, Heartbeat, kinds } from '@muster/contracts';
import { handle, tell } from '@muster/platform/nats';
import { fakeClock } from '@muster/testing';
import { scriptedAgent, ttlClaim } from '@muster/testing/bus';
import { expect } from 'vitest';
import { startFleet } from './fleet.ts';

export const agentsIn = async (fleet) =>
  Object.fromEntries((await fleet.client().list(kinds.Agent)).map(({ metadata, status }) => [metadata.name, status]));

/** On loopback every kernel answers, so these agents say what they are told to. The rig in tools/bench cuts real links. */
export async function startScripted(fleet, name, peerAddress) {
  const agent = await scriptedAgent(fleet, name, [ttlClaim(name)]);
  const welcome = await agent.hello({ peerAddress });
  await agent.report(welcome, 1, 'passing');
  const self = {
    ...agent,
    welcome,
    peerAddress,
    isAlive: true,
    suspects: [],
    resends: 0,
    sequence: 1,
    watch: { peers: [] },
  };
  const { scope } = agent.bus.context;
  handle(
    agent.bus,
    scope,
    commands.ping,
    () => ({}),
    () => self.isAlive,
  );
  handle(agent.bus, scope, commands.directive, (directive) => {
    if (directive.action === 'watch') self.watch = directive;
    if (directive.action === 'resend') self.resends++;
    return {};
  });
  scope.every(50, () => {
    const { peers, peersChecksum } = self.watch;
    const suspected = peers.reduce((bits, peer, at) => bits + (self.suspects.includes(peer) ? 2 ** at : 0), 0);
    const view = { peersChecksum, reached: 2 ** peers.length - 1, suspected, sequence: self.sequence };
    if (self.isAlive) tell(agent.bus, agentCalls.heartbeat, Heartbeat.create({ ...welcome, ...view }));
  });
  return self;
}

export async function startWatched(options = {}) {
  const fleet = await startFleet({
    clock: fakeClock({ isTicking: true }),
    env: { MUSTER_CLEANUP_AFTER: '1h' },
    ...options,
  });
  const agents = await Promise.all(
    [1, 2, 3].map((number) => startScripted(fleet, `vm-${number}`, `127.0.0.${number}:7412`)),
  );
  const detections = async () => Object.values(await agentsIn(fleet)).map(({ detection }) => detection);
  await expect.poll(detections).toEqual(['peers', 'peers', 'peers']);
  return { fleet, agents };
}

export function kill({ agents: [victim, ...watchers] }) {
  victim.isAlive = false;
  for (const watcher of watchers) watcher.suspects = [victim.peerAddress];
}
