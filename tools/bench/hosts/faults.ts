import { availableParallelism } from 'node:os';
import { Reporter } from '@muster/agent/session';
import { SECOND } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { spawnTethered } from '@muster/platform/process';
import { Emitter, Host, type Scope } from '@muster/platform/runtime';
import type { Gossip } from './gossip.ts';
import { HUB } from './network.ts';
import type { Rig, RigHost } from './rig.ts';

const STOP_MS = 4 * SECOND;

/** One spell of a fault, on one host where it concerns one. What it has done is undone when the scope ends. */
type Fault = (scope: Scope, rig: Rig, gossip: Gossip, host: RigHost) => Promise<void>;

async function stop(scope: Scope, pids: readonly number[]): Promise<void> {
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  await scope.sleep(STOP_MS);
  for (const pid of pids) process.kill(pid, 'SIGCONT');
}

const stopAgent: Fault = (scope, _rig, gossip, { name, agent }) =>
  stop(scope, [agent.pid, gossip.agents.get(name)?.pid ?? NaN]);

/** An agent on the bridge's address that takes each of its peers for dead. */
function startLiar(scope: Scope, url: string): void {
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const peering = {
    address: Promise.resolve(`${HUB}:7412`),
    view: { peersChecksum: 0, reached: 0, suspected: 0 },
    changes: new Emitter(),
    assign(peers: readonly string[], peersChecksum: number) {
      peering.view = { peersChecksum, reached: 2 ** peers.length - 1, suspected: 2 ** peers.length - 1 };
      peering.changes.emit();
    },
  };
  const nothing = (): undefined => undefined;
  const reporter = new Reporter(
    new Bus(host.context('liar'), { url, identity: { namespace: 'default', name: 'liar' } }),
    { claims: [], serviceAccount: '', version: 'scripted', refusesRemoteExec: true },
    {
      assign: nothing,
      resultsOf: () => [],
      runChecks: () => Promise.resolve([]),
      setTtlCheck: nothing,
      dismissed: nothing,
    },
    peering,
  );
  scope.defer(() => reporter.leave());
}

/** Each agent is both watched and a watcher, so a fault of one host is a fault of both. */
export const FAULTS: Readonly<Record<string, Fault>> = {
  StoppedAgent: stopAgent,
  async BusyCores(scope) {
    for (let count = 0; count < 2 * availableParallelism(); count++) {
      const hog = spawnTethered('sh', ['-c', 'while :; do :; done']);
      scope.defer(() => hog.stop(0));
    }
    await scope.sleep(30 * SECOND);
  },
  async Loss(scope, { hosts }) {
    const match = 'numgen random mod 100 < 5';
    for (const { network } of hosts) network.drop(scope, { input: match, output: match });
    await scope.sleep(30 * SECOND);
  },
  async Jitter(scope, { hosts }, _gossip, host) {
    const some = hosts.filter((_, number) => number % 4 === hosts.indexOf(host) % 4);
    await Promise.all(some.map(({ network }) => network.jitter(scope, 100)));
    await scope.sleep(30 * SECOND);
  },
  /** Meanwhile every agent is stopped in turn, so that the liar's peers are silent on the bus too. */
  async Liar(scope, rig, gossip) {
    startLiar(scope, rig.nats.url);
    await scope.sleep(5 * SECOND);
    for (let first = 0; first < 4; first++) {
      await Promise.all(
        rig.hosts.filter((_, number) => number % 4 === first).map(({ agent }) => stop(scope, [agent.pid])),
      );
      await scope.sleep(2 * SECOND);
    }
    await gossip.whenWell();
  },
  async CutFromPeers(scope, _rig, _gossip, { network }) {
    network.drop(scope, { input: `ip saddr != ${HUB}`, output: `ip daddr != ${HUB}` });
    await scope.sleep(10 * SECOND);
  },
  async CutFromBus(scope, _rig, _gossip, { network }) {
    network.drop(scope, { input: `ip saddr ${HUB}`, output: `ip daddr ${HUB}` });
    await scope.sleep(5 * SECOND);
  },
  HungServer: (scope, { nats }, { server }) => stop(scope, [nats.pid, server.pid]),
  async KilledLeader(_scope, rig) {
    const standby = await rig.startService('health-aggregation');
    const leader = rig.services.find(({ name }) => name === standby.name);
    process.kill(leader?.pid ?? NaN, 'SIGKILL');
    rig.services = rig.services.map((service) => (service === leader ? standby : service));
  },
  async ControlPlaneDown(scope, rig, { server }) {
    for (const { pid } of rig.services) process.kill(pid, 'SIGKILL');
    await Promise.all([rig.nats.kill(), server.kill()]);
    await scope.sleep(15 * SECOND);
    await Promise.all([rig.nats.restart('always'), rig.startServices(), server.restart()]);
  },
};
