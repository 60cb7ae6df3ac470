import { appendFileSync, closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE, SECOND } from '@muster/contracts/core';
import { findNatsServer } from '@muster/platform/nats-server';
import type { Scope } from '@muster/platform/runtime';
import { Client } from '@muster/sdk/client';
import { NatsCluster } from '@muster/testing/lab';
import { Archive } from './archive.ts';
import { Audience } from './audience.ts';
import { Crowd } from './crowd.ts';
import { Dice } from './dice.ts';
import { drill, HOST_LIMITS } from './drill.ts';
import { FAULTS, inflict, type World } from './faults.ts';
import { TRAIL_MS, type Entry, type Fact, type History } from './history.ts';
import { Hosts } from './hosts.ts';
import { Operator } from './operator.ts';
import { Program, type Stage } from './program.ts';
import { describeStore } from './store-size.ts';
import { until, waitAtMost } from './until.ts';

const SERVICES = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway'];
/** Small enough to be filled in seconds, and more than a run of half an hour stores. */
const STORE_LIMIT = 96 * 2 ** 20;
const GIVE_UP_MS = MINUTE;

export interface Plan {
  readonly seed: number;
  readonly minutes: number;
  readonly agents: number;
  readonly servers: 1 | 3;
  /** The file of the built command. */
  readonly command: string;
  /** The kinds to choose from. With none, there are only changes. */
  readonly faults: readonly string[];
  readonly longestFaultMs: number;
  readonly folder: string;
  readonly say: (line: string) => void;
}

/** The drill, then rounds of faults, under steady changes. After each, the changes rest until every view has caught up. */
export function run(scope: Scope, plan: Plan): Promise<History> {
  return new Promise((resolve, abort) => {
    const history: Entry[] = [];
    const file = openSync(join(plan.folder, 'history.jsonl'), 'a');
    scope.defer(() => closeSync(file));
    const note = (fact: Fact): void => {
      const entry = { at: Date.now(), ...fact };
      history.push(entry);
      if (!scope.isOver()) appendFileSync(file, `${JSON.stringify(entry)}\n`);
    };
    const play = async (): Promise<void> => {
      const binary = await findNatsServer();
      const onLine = (name: string, line: string): void =>
        appendFileSync(join(plan.folder, `${name}.log`), `${line}\n`);
      const limit = plan.faults.includes('fill-store') ? STORE_LIMIT : undefined;
      const cluster = await NatsCluster.start(scope, { binary, size: plan.servers, sync: true, limit, onLine });
      const { command, folder, say } = plan;
      const stage = { scope, cluster, command, dice: new Dice(String(plan.seed)), note, say, folder, abort };
      await playRounds(await build(stage, plan), plan);
    };
    play().then(() => resolve([...history]), abort);
  });
}

async function build(stage: Stage, { agents }: Plan): Promise<World> {
  const replicas = String(stage.cluster.servers.length);
  const startPair = async (service: string): Promise<[string, Program[]]> => {
    const args = ['serve', service, '--replicas', replicas];
    return [service, await Promise.all([1, 2].map((number) => Program.start(stage, `${service}-${number}`, args)))];
  };
  const services = new Map(await Promise.all(SERVICES.map(startPair)));
  for (const replica of [...services.values()].flat())
    await until(`${replica.name} to be ready`, stage, () => replica.isReady());

  const gateways = services.get('gateway') ?? [];
  const [crowd, hosts] = [await Crowd.start(stage, agents), await Hosts.start(stage)];
  const policies = [
    { name: 'hosts', targets: hosts.workloads, ...HOST_LIMITS },
    { name: 'crowd', targets: crowd.guarded, maxUnhealthy: Math.ceil(agents / 5), maxInFlight: 5 },
  ];
  const clients = gateways.map(({ url }) => new Client({ url, timeoutMs: 3 * SECOND }));
  const operator = new Operator(stage, clients, policies, { webhookUrl: hosts.webhookUrl });
  await until('the manifests to be applied', stage, () => operator.setUp());
  const [audience, archive] = [new Audience(stage, gateways), new Archive(stage)];
  return { ...stage, services, crowd, hosts, operator, audience, archive };
}

async function playRounds(world: World, plan: Plan): Promise<void> {
  const { scope, hosts, operator } = world;
  await until('the fleet to register', world, async () => (await differences(world)).length === 0);
  await operator.audit();

  const end = Date.now() + plan.minutes * MINUTE;
  let hasSettled = await playRound(world, () => drill(world));
  for (let round = 1; hasSettled && (round === 1 || Date.now() < end) && !scope.isOver(); round++) {
    hasSettled = await playRound(world, (changes) => {
      changes.every(1500, () => hosts.change());
      return injectFaults(world, plan, world.dice.named(`round ${round}`));
    });
  }
  if (!hasSettled) return;
  // So that the last changes are due in every view, too.
  await scope.sleep(TRAIL_MS);
  await settle(world);
  await until("the store's size", world, async () => plan.say(`stored: ${await describeStore(world.cluster)}`));
}

/** False if the views do not come to agree afterwards. */
async function playRound(world: World, disturb: (changes: Scope) => Promise<void>): Promise<boolean> {
  const { scope, crowd, hosts, operator } = world;
  const changes = scope.child();
  changes.every(100, () => crowd.change());
  changes.every(250, () => operator.change());
  await disturb(changes);
  await changes.end();
  hosts.mendAll();

  const healedAt = Date.now();
  const hasSettled = await settle(world);
  const seconds = ((Date.now() - healedAt) / SECOND).toFixed(1);
  const memory = [...world.services.values()].map((replicas) => Math.max(...replicas.map(({ memoryMb }) => memoryMb)));
  world.say(`${hasSettled ? 'settled' : 'not settled'} after ${seconds} s; services use ${memory.join(', ')} MB`);
  if (hasSettled) await until('the ledger', world, () => operator.audit());
  return hasSettled;
}

async function settle(world: World): Promise<boolean> {
  const healedAt = Date.now();
  await until('the manifests to be applied again', world, () => world.operator.setUp());
  let left: string[] = [];
  await waitAtMost(GIVE_UP_MS, world, async () => (left = await differences(world)).length === 0);
  world.note({ type: 'settled', healedAt, differences: left });
  return left.length === 0;
}

async function differences({ crowd, hosts, audience, archive }: World): Promise<string[]> {
  const truth = new Map([...crowd.truth(), ...hosts.workloads.map((name) => [name, 'healthy'] as const)]);
  return (await Promise.all([audience.differences(truth), archive.differences(truth)])).flat();
}

/** One fault, or two that overlap. */
async function injectFaults(world: World, { faults, longestFaultMs }: Plan, dice: Dice): Promise<void> {
  const choices = Object.entries(FAULTS).filter(([kind]) => faults.includes(kind));
  if (choices.length === 0) return world.scope.sleep(longestFaultMs);
  const [first, second] = [dice.pick(choices), dice.pick(choices)];
  const canOverlap = new Set([first[1].takes, second[1].takes, 'everything']).size === 3;
  const strikes = (canOverlap ? [first, second] : [first]).map(async ([kind, fault]) => {
    const own = dice.named(kind);
    const [delayMs, lengthMs] = [own.between(SECOND, 4 * SECOND), own.between(SECOND, longestFaultMs)];
    await world.scope.sleep(delayMs);
    await inflict(kind, fault, { world, dice: own, last: () => world.scope.sleep(lengthMs) });
  });
  await Promise.all(strikes);
}
