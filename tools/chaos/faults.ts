import { DAY, MINUTE, SECOND } from '@muster/contracts/core';
import type { TcpProxy } from '@muster/testing/lab';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import type { Dice } from './dice.ts';
import type { Loss } from './history.ts';
import type { RealHost } from './hosts.ts';
import type { PartName } from './parts/index.ts';
import type { Program } from './program.ts';
import { until, waitAtMost } from './until.ts';
import type { World } from './world.ts';

/** Beyond the time by which a dead host must be unknown, whatever other fault it meets. */
const NOTICE_MS = 90 * SECOND;
/** Enough for a standby to take over, and for agents to send it what had no answer. */
const TAKEOVER_MS = 7 * SECOND;

interface Blow {
  readonly world: World;
  readonly dice: Dice;
  /** Notes what is hit. */
  readonly hit: (target: string) => void;
  /** Waits for as long as the fault lasts. */
  readonly last: () => Promise<void>;
}

export interface Fault {
  /** What it takes away. Two faults of one round take different things, so NATS keeps its majority. */
  readonly takes: Loss;
  /** Whether a run can have it. Without this, each can. */
  readonly fits?: (run: Readonly<{ servers: number; parts: readonly PartName[] }>) => boolean;
  /** Settles once it has healed. */
  strike(blow: Blow): Promise<void>;
}

/** Strikes, and notes when the fault began and when it had healed. */
export async function inflict(kind: string, fault: Fault, blow: Omit<Blow, 'hit'>): Promise<void> {
  const { note, say } = blow.world;
  let struck = { target: '', since: Date.now() };
  const hit = (target: string): void => {
    struck = { target, since: Date.now() };
    note({ type: 'fault', kind, target });
    say(`${kind}: ${target}`);
  };
  await fault.strike({ ...blow, hit });
  note({ type: 'healed', kind, takes: fault.takes, ...struck });
}

/** The leader of the service that is named. Of any other mostly so, since losing a standby shows little. */
export async function pickReplica(
  { world, dice, hit }: Blow,
  sort: 'service' | 'edge',
  service?: string,
): Promise<Program> {
  const replicas = world.services.of(service ?? dice.pick(world.services.names(sort)));
  const [any, wantsLeader] = [dice.pick(replicas), service !== undefined || dice.chance(80)];
  const leads = await Promise.all(replicas.map((replica) => replica.isLeader()));
  const chosen = (wantsLeader ? replicas[leads.indexOf(true)] : undefined) ?? any;
  hit(chosen.name);
  return chosen;
}

function pickServer({ world, dice, hit }: Blow): World['cluster']['servers'][number] {
  const server = dice.pick(world.cluster.servers);
  hit(server.name);
  return server;
}

export async function kill(victim: { kill(): Promise<void>; start(): unknown }, { last }: Blow): Promise<void> {
  await victim.kill();
  await last();
  await victim.start();
}

async function freeze(victim: Pick<Program, 'signal'>, { last }: Blow): Promise<void> {
  victim.signal('SIGSTOP');
  await last();
  victim.signal('SIGCONT');
}

/** What was sent meanwhile arrives late, or never. */
async function cut(proxies: readonly TcpProxy[], { dice, last }: Blow): Promise<void> {
  const isLost = dice.chance(50);
  for (const proxy of proxies) proxy.cut();
  await last();
  for (const proxy of proxies) {
    if (isLost) proxy.disconnect();
    proxy.heal();
  }
}

/** The leader goes on hearing reports, and what it writes arrives once another has taken its place. */
async function delayWrites(blow: Blow): Promise<void> {
  const { proxies } = await pickReplica(blow, 'service', 'health-aggregation');
  for (const proxy of proxies) proxy.mute();
  await Promise.all([blow.last(), blow.world.scope.sleep(TAKEOVER_MS)]);
  for (const proxy of proxies) proxy.heal();
}

async function outOfReach({ world }: Blow, workloads: readonly string[], fault: () => Promise<void>): Promise<void> {
  world.note({ type: 'down', cause: 'unreachable', workloads });
  await fault();
  world.note({ type: 'up', cause: 'unreachable', workloads });
}

const onHost = (strike: (host: RealHost, blow: Blow) => Promise<void>, chosen?: RealHost): Fault => ({
  takes: 'agent',
  strike(blow) {
    const host = chosen ?? blow.dice.pick(blow.world.hosts.all);
    blow.hit(host.agent.name);
    return outOfReach(blow, host.workloads, () => strike(host, blow));
  },
});

export function untilUnknown(world: World, { workloads }: RealHost): Promise<void> {
  return waitAtMost(NOTICE_MS, world, () => workloads.every((workload) => world.audience.sees(workload, 'unknown')));
}

export const killAgent = (host?: RealHost): Fault => onHost(({ agent }, blow) => kill(agent, blow), host);

/** Another stream takes all the room that the account has, so that every stream refuses writes. */
async function fill({ world, hit, last }: Blow): Promise<void> {
  hit('every server');
  const connection = await connect({ servers: world.cluster.url.split(',') });
  world.scope.defer(() => connection.close());
  const { streams } = await jetstreamManager(connection, { checkAPI: false });
  const filler = { name: 'FILLER', subjects: ['filler'], num_replicas: world.cluster.servers.length };
  await until('a stream to fill', world, () => streams.add(filler));
  const write = (bytes: number): Promise<unknown> => jetstream(connection).publish('filler', Buffer.alloc(bytes));
  for (const bytes of [1_000_000, 20_000, 400]) while (await write(bytes).catch(() => false));
  await last();
  await until('room again', world, async () => {
    await streams.delete('FILLER').catch(() => undefined);
    return !(await streams.names().next()).includes('FILLER');
  });
  await connection.close();
}

const onReplica = (takes: 'service' | 'edge', strike: (victim: Program, blow: Blow) => Promise<void>): Fault => ({
  takes,
  fits: ({ parts }) => takes === 'service' || parts.some((part) => part !== 'upgrade'),
  strike: async (blow) => strike(await pickReplica(blow, takes), blow),
});

const cutOff = ({ proxies }: Program, blow: Blow): Promise<void> => cut(proxies, blow);

/** Filling the store takes rights that no user has, and tokens are lost with it. */
const withoutCredentials: Fault['fits'] = ({ parts }) => !parts.includes('credentials');

export const killApiServer: Fault = {
  takes: 'edge',
  fits: ({ parts }) => parts.includes('kubernetes'),
  async strike(blow) {
    blow.hit('kube-apiserver');
    for (const { apiServer } of blow.world.parts) if (apiServer) await kill(apiServer, blow);
  },
};

export const FAULTS: Readonly<Record<string, Fault>> = {
  'kill-service': onReplica('service', kill),
  'freeze-service': onReplica('service', freeze),
  'cut-service': onReplica('service', cutOff),
  'kill-edge': onReplica('edge', kill),
  'freeze-edge': onReplica('edge', freeze),
  'cut-edge': onReplica('edge', cutOff),
  'kill-apiserver': killApiServer,
  'delay-writes': { takes: 'service', strike: delayWrites },
  'restart-services': {
    takes: 'everything',
    async strike({ world, hit }) {
      hit('one by one');
      for (const replica of world.services.all) await replica.restart();
    },
  },
  'kill-nats': { takes: 'nats', strike: (blow) => kill(pickServer(blow), blow) },
  'freeze-nats': { takes: 'nats', strike: (blow) => freeze(pickServer(blow).process, blow) },
  'cut-nats': {
    takes: 'nats',
    fits: ({ servers }) => servers > 1,
    strike: (blow) => cut(pickServer(blow).routes, blow),
  },
  'kill-agent': killAgent(),
  'lose-host': onHost((host, blow) => kill(host.agent, { ...blow, last: () => untilUnknown(blow.world, host) })),
  'freeze-agent': onHost(({ agent }, blow) => freeze(agent, blow)),
  'skew-clock': onHost(async ({ agent }, { dice }) => {
    agent.skewMs = dice.pick([-DAY, -5 * MINUTE, 5 * MINUTE, DAY]);
    await agent.stop();
    agent.start();
  }),
  'cut-rack': {
    takes: 'agent',
    strike(blow) {
      const { name, proxies, workloads } = blow.dice.pick(blow.world.crowd.racks);
      blow.hit(name);
      return outOfReach(blow, workloads, () => cut(proxies, blow));
    },
  },
  'fill-store': { takes: 'everything', fits: withoutCredentials, strike: fill },
  'lose-store': {
    takes: 'everything',
    fits: withoutCredentials,
    async strike({ world, hit }) {
      hit('every server');
      await world.cluster.destroy();
      world.operator.noteLoss();
      world.archive.startOver();
      await world.cluster.form();
    },
  },
  'kill-all': {
    takes: 'everything',
    async strike({ world, hit }) {
      hit('every service and server, for a minute');
      const all = [...world.cluster.servers, ...world.services.all];
      await Promise.all(all.map((victim) => victim.kill()));
      await world.scope.sleep(60 * SECOND);
      for (const victim of all) await victim.start();
    },
  },
};
