import { appendFileSync, closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE, SECOND } from '@muster/contracts/core';
import { findNatsServer } from '@muster/platform/nats-server';
import type { Scope } from '@muster/platform/runtime';
import { NatsCluster } from '@muster/testing/lab';
import { Audience } from './audience.ts';
import { Crowd } from './crowd.ts';
import { Dice } from './dice.ts';
import { FAULTS, type World } from './faults.ts';
import type { Entry, Fact, History } from './history.ts';
import { Hosts } from './hosts.ts';
import { Operator } from './operator.ts';
import { Program, type Stage } from './program.ts';
import { describeStore } from './store-size.ts';
import { until } from './until.ts';

const SERVICES = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway'];
/** Small enough to be filled in seconds, and more than a run of half an hour stores. */
const STORE_LIMIT = 96 * 2 ** 20;
const GIVE_UP_MS = MINUTE;

export interface Plan {
  readonly seed: number;
  readonly minutes: number;
  readonly agents: number;
  /** The kinds to choose from. With none, there are only changes. */
  readonly faults: readonly string[];
  readonly longestFaultMs: number;
  readonly folder: string;
  readonly say: (line: string) => void;
}

/** Rounds of faults under steady changes. After each, the changes rest until every view has caught up. */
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
      const cluster = await NatsCluster.start(scope, { binary, sync: true, limit, onLine });
      const stage = { scope, cluster, dice: new Dice(String(plan.seed)), note, folder: plan.folder, abort };
      await playRounds(await build(stage, plan), plan);
    };
    play().then(() => resolve([...history]), abort);
  });
}

async function build(stage: Stage, { agents }: Plan): Promise<World & { audience: Audience }> {
  const start = (service: string, replica: number): Promise<Program> =>
    Program.start(stage, `${service}-${replica}`, ['serve', service, '--replicas', '3']);
  const services = await Promise.all(SERVICES.map((service) => Promise.all([start(service, 1), start(service, 2)])));
  for (const replica of services.flat()) await until(`${replica.name} to be ready`, stage, () => replica.isReady());

  const gateways = services.at(-1) ?? [];
  const [crowd, hosts] = [await Crowd.start(stage, agents), await Hosts.start(stage)];
  const policies = [
    { name: 'hosts', targets: hosts.workloads, maxUnhealthy: 4, maxInFlight: 2 },
    { name: 'crowd', targets: crowd.guarded, maxUnhealthy: Math.ceil(agents / 5), maxInFlight: 5 },
  ];
  const operator = new Operator(stage, gateways, policies, hosts.webhookUrl);
  await until('the manifests to be applied', stage, () => operator.setUp());
  return { ...stage, services, crowd, hosts, operator, audience: new Audience(stage, gateways) };
}

async function playRounds(world: World & { audience: Audience }, plan: Plan): Promise<void> {
  const { scope, crowd, hosts, operator, audience } = world;
  const differences = (): Promise<string[]> =>
    audience.differences(new Map([...crowd.truth(), ...hosts.workloads.map((name) => [name, 'healthy'] as const)]));
  await until('the fleet to register', world, async () => (await differences()).length === 0);
  await operator.audit();

  const end = Date.now() + plan.minutes * MINUTE;
  for (let round = 1; round === 1 || (Date.now() < end && !scope.isOver()); round++) {
    const changes = scope.child();
    changes.every(100, () => crowd.change());
    changes.every(250, () => operator.change());
    changes.every(1500, () => hosts.change());
    await injectFaults(world, plan, world.dice.named(`round ${round}`));
    await changes.end();
    hosts.mendAll();

    const healedAt = Date.now();
    await until('the manifests to be applied again', world, () => operator.setUp());
    let left = await differences();
    for (; left.length > 0 && Date.now() < healedAt + GIVE_UP_MS; left = await differences()) await scope.sleep(100);
    world.note({ type: 'settled', healedAt, differences: left });
    const memory = world.services.map((replicas) => Math.max(...replicas.map(({ memoryMb }) => memoryMb)));
    const outcome = left.length === 0 ? 'settled' : 'not settled';
    plan.say(
      `${outcome} after ${((Date.now() - healedAt) / SECOND).toFixed(1)} s; services use ${memory.join(', ')} MB`,
    );
    if (left.length > 0) return;
    await until('the ledger', world, () => operator.audit());
  }
  await until("the store's size", world, async () => plan.say(`stored: ${await describeStore(world.cluster)}`));
}

/** One fault, or two that overlap. */
async function injectFaults(world: World, { faults, longestFaultMs, say }: Plan, dice: Dice): Promise<void> {
  const choices = Object.entries(FAULTS).filter(([kind]) => faults.includes(kind));
  if (choices.length === 0) return world.scope.sleep(longestFaultMs);
  const [first, second] = [dice.pick(choices), dice.pick(choices)];
  const canOverlap = new Set([first[1].takes, second[1].takes, 'everything']).size === 3;
  const strikes = (canOverlap ? [first, second] : [first]).map(async ([kind, fault]) => {
    const own = dice.named(kind);
    const [delayMs, lengthMs] = [own.between(SECOND, 4 * SECOND), own.between(SECOND, longestFaultMs)];
    await world.scope.sleep(delayMs);
    const hit = (target: string): void => {
      world.note({ type: 'fault', kind, target });
      say(`${kind}: ${target}`);
    };
    await fault.strike({ world, dice: own, hit, last: () => world.scope.sleep(lengthMs) });
  });
  await Promise.all(strikes);
}
