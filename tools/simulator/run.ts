import { createHash } from 'node:crypto';
import { Host } from '@muster/platform/runtime';
import { check, type Verdict } from '../chaos/checker.ts';
import { Dice } from '../chaos/dice.ts';
import type { Entry, Fact } from '../chaos/history.ts';
import { FAULTS, type FaultKind } from './faults/index.ts';
import { replaceBuiltins, START } from './os/builtins.ts';
import { Network } from './os/network.ts';
import { Process } from './os/process.ts';
import { Scheduler } from './os/scheduler.ts';
import { PROMISES } from './promises.ts';
import { playRounds } from './rounds.ts';
import { withTrueTimes } from './skew.ts';
import { start } from './start.ts';
import { buildWorld } from './world.ts';

export interface Plan {
  readonly seed: number;
  /** Of faults, after the drill. */
  readonly rounds: number;
  /** The kinds to choose from, if not all. */
  readonly faults?: readonly string[];
  readonly isTraced?: boolean;
}

export interface Outcome {
  readonly seed: number;
  readonly verdicts: readonly Verdict[];
  /** Why the run broke off, if it did. */
  readonly error?: string;
  /** Of the history. */
  readonly digest: string;
  readonly simulatedMs: number;
  /** The history and every program's log, in order, if the plan asks for them. */
  readonly trace: readonly Readonly<{ at: number; line: string }>[];
}

function kindsOf({ faults }: Plan): FaultKind[] {
  const all = Object.keys(FAULTS) as FaultKind[];
  const unknown = faults?.find((kind) => !(kind in FAULTS));
  if (unknown !== undefined) throw new Error(`--faults: there is no ${unknown}; choose from ${all.join(', ')}`);
  return all.filter((kind) => faults?.includes(kind) ?? true);
}

/** Plays one seed, and holds its history to the promises. It takes over the thread's timers and sockets for good. */
export async function run(plan: Plan): Promise<Outcome> {
  const { seed, rounds, isTraced } = plan;
  const [kinds, dice, scheduler] = [kindsOf(plan), new Dice(String(seed)), new Scheduler()];
  const network = new Network(scheduler);
  replaceBuiltins(network, dice.between(0, 2 ** 31));

  const [history, trace]: [Entry[], Outcome['trace'][number][]] = [[], []];
  const now = (): number => Math.floor(START + scheduler.now);
  const log = isTraced
    ? (source: string, line: string) => trace.push({ at: now(), line: `${source} ${line}` })
    : undefined;
  const note = (fact: Fact): void => {
    history.push({ at: now(), ...withTrueTimes(fact) });
    log?.('history', JSON.stringify(fact));
  };
  const ended = new AbortController();
  let error: string | undefined;
  const abort = (cause: unknown): void => {
    error ??= cause instanceof Error ? cause.stack : String(cause);
    ended.abort();
  };

  async function play(): Promise<void> {
    const context = new Host('silent').context('operator');
    const world = buildWorld({ scope: context.scope, network, dice, note, log, abort }, context);
    await start(world);
    await playRounds(world, rounds, kinds);
  }
  new Process(scheduler, network.addMachine()).post(() => void play().then(() => ended.abort(), abort));
  // Either would end a real process.
  process.on('uncaughtException', abort).on('unhandledRejection', abort);
  await scheduler.runUntil(ended.signal);
  process.off('uncaughtException', abort).off('unhandledRejection', abort);

  const digest = createHash('sha256').update(JSON.stringify(history)).digest('hex').slice(0, 12);
  return { seed, verdicts: check(history, 0, PROMISES), error, digest, simulatedMs: scheduler.now, trace };
}
