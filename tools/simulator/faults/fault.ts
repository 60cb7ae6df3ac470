import type { Dice } from '../../chaos/dice.ts';
import type { Loss } from '../../chaos/history.ts';
import type { Program } from '../program.ts';
import type { World } from '../world.ts';

export interface Blow {
  readonly world: World;
  readonly dice: Dice;
  readonly victim: Program;
  readonly lengthMs: number;
  /** Waits for as long as the fault lasts. */
  readonly last: () => Promise<void>;
}

export interface Fault {
  readonly takes: Loss;
  /** Those that it may strike. */
  readonly victims: (world: World) => readonly Program[];
  /** Settles once it has healed. */
  readonly strike: (blow: Blow) => Promise<void>;
}

/** Strikes, and notes when the fault began and when it had healed. */
export async function inflict(kind: string, { takes, strike }: Fault, blow: Blow): Promise<void> {
  const { world, victim } = blow;
  const [target, since] = [victim.name, Date.now()];
  world.struck.add(victim);
  world.note({ type: 'fault', kind, target });
  await strike(blow);
  world.note({ type: 'healed', kind, takes, target, since });
  world.struck.delete(victim);
}

export async function leadersAmong(programs: readonly Program[]): Promise<Program[]> {
  const leads = await Promise.all(programs.map((program) => program.isLeader()));
  return programs.filter((_program, index) => leads[index]);
}
