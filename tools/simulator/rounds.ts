import { SECOND } from '@muster/contracts/core';
import type { Dice } from '../chaos/dice.ts';
import { TRAIL_MS } from '../chaos/history.ts';
import { settle } from '../chaos/settle.ts';
import { drill } from './drill.ts';
import { inflict, leadersAmong } from './faults/fault.ts';
import { FAULTS, type FaultKind } from './faults/index.ts';
import { differences, type World } from './world.ts';

const MOST_AT_ONCE = 3;
/** Most faults are short, to fit many into a run. The longest outlast a lease and every timeout. */
const LONGEST_FAULTS_MS = [SECOND, 5 * SECOND, 8 * SECOND, 16 * SECOND];
/** How often one workload of each service breaks or recovers. */
const CHANGE_EVERY_MS = { cache: 200, worker: 1500, web: 2100, db: 4300 };

/** The drill, then rounds of faults, under steady changes. After each, the changes rest until every view has caught up. */
export async function playRounds(world: World, rounds: number, kinds: readonly FaultKind[]): Promise<void> {
  let hasSettled = await playRound(world, ['cache'], () => drill(world));
  for (let round = 1; hasSettled && round <= rounds; round++) {
    const dice = world.dice.named(`round ${round}`);
    hasSettled = await playRound(world, ['cache', 'worker', 'web', 'db'], () => injectFaults(world, kinds, dice));
  }
  if (!hasSettled) return;
  // So that the last changes are due in every view, too.
  await world.scope.sleep(TRAIL_MS);
  await settleAll(world);
}

/** False if the views do not come to agree afterwards. */
async function playRound(
  world: World,
  changing: readonly (keyof typeof CHANGE_EVERY_MS)[],
  disturb: () => Promise<void>,
): Promise<boolean> {
  const { scope, fleet, operator } = world;
  const changes = scope.child();
  for (const service of changing) changes.every(CHANGE_EVERY_MS[service], () => fleet.change(service));
  changes.every(500, () => operator.change());
  await disturb();
  await changes.end();
  fleet.mend();
  const hasSettled = await settleAll(world);
  if (hasSettled) await operator.audit();
  return hasSettled;
}

function settleAll(world: World): Promise<boolean> {
  const outputs = world.outputs.map(
    (each) => [each.program.name, () => each.differences(world.fleet.truth())] as const,
  );
  return settle(world, () => differences(world), Object.fromEntries(outputs));
}

/** A few faults that overlap, each on a program of its own, or one that takes everything. */
async function injectFaults(world: World, kinds: readonly FaultKind[], dice: Dice): Promise<void> {
  const drawn = Array.from({ length: dice.between(1, MOST_AT_ONCE) }, () => dice.pick(kinds));
  const total = drawn.find((kind) => FAULTS[kind].takes === 'everything');
  await Promise.all(
    (total ? [total] : drawn).map((kind, index) => injectFault(world, kind, dice.named(String(index)))),
  );
}

async function injectFault(world: World, kind: FaultKind, dice: Dice): Promise<void> {
  await world.scope.sleep(dice.between(0, 3 * SECOND));
  const free = FAULTS[kind].victims(world).filter((program) => !world.struck.has(program));
  const leaders = await leadersAmong(free);
  // Mostly a leader, since losing a standby shows little.
  const choices = (leaders.length > 0 && dice.chance(70) ? leaders : free).filter((each) => !world.struck.has(each));
  if (choices.length === 0) return;
  const lengthMs = dice.between(1, dice.pick(LONGEST_FAULTS_MS));
  const last = (): Promise<void> => world.scope.sleep(lengthMs);
  await inflict(kind, FAULTS[kind], { world, dice, victim: dice.pick(choices), lengthMs, last });
}
