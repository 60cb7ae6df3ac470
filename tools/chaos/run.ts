import { appendFileSync, closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE, SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { Dice } from './dice.ts';
import { drill } from './drill.ts';
import { FAULTS, inflict } from './faults.ts';
import { TRAIL_MS, type Entry, type Fact, type History } from './history.ts';
import { PARTS, startParts, type PartName } from './parts/index.ts';
import { RECOVERY_MS } from './rules/incidents.ts';
import { settle } from './settle.ts';
import { openStage } from './stage.ts';
import { until } from './until.ts';
import { upgradeTo } from './upgrade.ts';
import { buildWorld, truthOf, type World } from './world.ts';

/** Small enough to be filled in seconds, and more than a run of half an hour stores. */
const STORE_LIMIT = 96 * 2 ** 20;

export interface Plan {
  readonly seed: number;
  readonly minutes: number;
  readonly agents: number;
  readonly servers: 1 | 3;
  /** The file of the built command. */
  readonly command: string;
  /** That of the release, if the run begins with it and is upgraded. */
  readonly released?: string;
  readonly parts: readonly PartName[];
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
      const { command, released, servers, parts, folder, say } = plan;
      const [installed, dice] = [{ command: released ?? command }, new Dice(String(plan.seed))];
      const storeLimit = plan.faults.includes('fill-store') ? STORE_LIMIT : undefined;
      const layout = { servers, isSecured: parts.includes('credentials'), isReleased: !!released, storeLimit };
      const stage = await openStage({ scope, installed, dice, note, say, folder, abort }, layout);
      await playRounds(await buildWorld(stage, plan.agents), plan);
    };
    play().then(() => resolve([...history]), abort);
  });
}

/** Starts the parts, and waits for the fleet to register. */
async function extend(world: World, parts: readonly PartName[]): Promise<void> {
  await startParts(world, parts);
  await until('the manifests to be applied', world, () => world.operator.setUp());
  await until('the fleet to register', world, () => {
    const [workload, state] = [...truthOf(world)].find((each) => !world.audience.sees(...each)) ?? [];
    return workload ? Promise.reject(new Error(`${workload} is not ${state}`)) : world.operator.audit();
  });
}

/** Runs the release, upgrades it under changes, and adds what is new. */
async function playUpgrade(world: World, { parts, command }: Plan): Promise<boolean> {
  const added = parts.filter((name) => PARTS[name].isNew);
  await extend(
    world,
    parts.filter((name) => !added.includes(name)),
  );
  const hasSettled = await playRound(world, async () => {
    await inflict('upgrade', upgradeTo(command), { world, dice: world.dice, last: () => Promise.resolve() });
  });
  if (hasSettled) await extend(world, added);
  return hasSettled;
}

async function playRounds(world: World, plan: Plan): Promise<void> {
  const { scope, archive } = world;
  if (plan.released === undefined) await extend(world, plan.parts);
  // Muster has that long to recover, and the drill's outage would prove nothing meanwhile.
  else if (await playUpgrade(world, plan)) await scope.sleep(RECOVERY_MS);
  else return;

  const end = Date.now() + plan.minutes * MINUTE;
  let hasSettled = await playRound(world, drill);
  // An upgrade counts as the one round of faults that every run has.
  const fewest = plan.released === undefined ? 1 : 0;
  for (let round = 1; hasSettled && (round <= fewest || Date.now() < end) && !scope.isOver(); round++)
    hasSettled = await playRound(world, () => injectFaults(world, plan, world.dice.named(`round ${round}`)));
  if (!hasSettled) return;
  // So that the last changes are due in every view, too.
  await scope.sleep(TRAIL_MS);
  await settleAll(world);
  const sizes = await until("the store's size", world, () => archive.sizes());
  const parts = sizes.map(({ name, bytes, history }) => `${name} ${(bytes / 1e6).toFixed(1)} MB (history ${history})`);
  plan.say(`stored: ${parts.join(', ')}`);
}

/** False if the views do not come to agree afterwards. */
async function playRound(world: World, disturb: (world: World) => Promise<void>): Promise<boolean> {
  const { scope, crowd, hosts, operator, services } = world;
  const [changes, isDrill] = [scope.child(), disturb === drill];
  changes.every(100, () => crowd.change());
  changes.every(250, () => operator.change());
  if (!isDrill) changes.every(1500, () => hosts.change());
  for (const part of world.parts) part.change?.(changes, isDrill);
  await disturb(world);
  await changes.end();
  hosts.mendAll();

  const healedAt = Date.now();
  const hasSettled = await settleAll(world);
  const seconds = ((Date.now() - healedAt) / SECOND).toFixed(1);
  const memory = Math.max(...services.all.map(({ memoryMb }) => memoryMb));
  world.say(`${hasSettled ? 'settled' : 'not settled'} after ${seconds} s; the largest service uses ${memory} MB`);
  if (hasSettled) await until('the ledger', world, () => operator.audit());
  return hasSettled;
}

function settleAll(world: World): Promise<boolean> {
  const { audience, archive, parts } = world;
  const main = async (): Promise<string[]> =>
    (await Promise.all([audience, archive].map((view) => view.differences(truthOf(world))))).flat();
  return settle(world, main, Object.fromEntries(parts.flatMap(({ views = {} }) => Object.entries(views))));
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
