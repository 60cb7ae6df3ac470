import { existsSync, writeFileSync } from 'node:fs';
import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { megabytesOf } from '../../usage.ts';
import { agentChecks } from '../agent-checks.ts';
import { within, type Benchmark, type Figures, type Run } from '../benchmark.ts';
import { commands } from '../commands.ts';
import { OUTPUTS } from './outputs.ts';
import { READING_COMMANDS, ROUTES } from './reads.ts';
import { startStage, type Row, type Stage } from './stage.ts';
import { STREAMS } from './streams.ts';

const ROWS = { ...ROUTES, ...READING_COMMANDS, ...STREAMS, ...OUTPUTS };
/** These start what they need themselves. */
const BENCHMARKS = { commands, agentChecks };
const LARGER = 10;
/** How much more than its share the larger job may take. */
const LEEWAY = { factor: 1.5, seconds: 0.1 };
const SLOWEST_OTHER_CHANGE_MS = 100;

type Cost = Readonly<{ seconds: number; megabytes: number; changeMs: number }>;

/** Each interface on a usual fleet and on one ten times that: its time, its memory, and the slowest change meanwhile. */
export const interfaces: Benchmark = async (run) => {
  const chosen = <T>(all: Record<string, T>): [string, T][] =>
    Object.entries(all).filter(([name]) => run.rows?.test(name) ?? true);
  const rows = new Map(chosen(ROWS));
  const usual = await within(run, (part) => runAll(part, rows, run.scale));
  const large = await within(run, (part) => runAll(part, rows, LARGER * run.scale));
  const figures: Record<string, Figures> = {};
  for (const [name, { seconds, megabytes, changeMs }] of large) {
    const usualSeconds = usual.get(name)?.seconds ?? NaN;
    const share = usualSeconds * (rows.get(name)?.isConstant ? 1 : LARGER);
    if (seconds > LEEWAY.factor * share + LEEWAY.seconds)
      console.error(`  ${name} takes ${(seconds / share).toFixed(1)} times its share at ${LARGER} times the size`);
    if (changeMs > SLOWEST_OTHER_CHANGE_MS) console.error(`  ${name} held up a change for ${changeMs.toFixed(0)} ms`);
    figures[`${name}UsualSeconds`] = { muster: usualSeconds };
    figures[`${name}Seconds`] = { muster: seconds };
    figures[`${name}Mb`] = { muster: megabytes };
    figures[`${name}OtherChangeMs`] = { muster: changeMs };
  }
  for (const [, benchmark] of chosen(BENCHMARKS)) Object.assign(figures, await within(run, benchmark));
  return figures;
};

async function runAll(run: Run, rows: ReadonlyMap<string, Row>, size: number): Promise<Map<string, Cost>> {
  const costs = new Map<string, Cost>();
  let stage: Stage | undefined;
  for (const [name, row] of rows) {
    const shared = (stage ??= await startStage(run, size));
    await shared.whenAtRest();
    const cost = await within(run, ({ scope }) => costOf(row, shared, scope));
    const [seconds, megabytes, changeMs] = [cost.seconds.toFixed(2), cost.megabytes | 0, cost.changeMs | 0];
    console.error(`  ${name} at size ${size}: ${seconds} s, ${megabytes} MB, another change in ${changeMs} ms`);
    costs.set(name, cost);
  }
  return costs;
}

async function costOf(row: Row, stage: Stage, scope: Scope): Promise<Cost> {
  const job = await row.prepare(stage, scope);
  const start = performance.now();
  // This has Linux forget the peak of earlier rows.
  if (job.pid === stage.gateway.pid) writeFileSync(`/proc/${job.pid}/clear_refs`, '5');
  let megabytes = 0;
  // A process that has yet to start, or has just ended, has no figure.
  const sample = (): number =>
    (megabytes = (existsSync(`/proc/${job.pid}`) && megabytesOf(job.pid, 'VmHWM')) || megabytes);
  scope.every(20, sample);
  const [, own] = await Promise.all([stage.slowestOtherChangeMs(), job.run()]);
  const seconds = typeof own === 'number' ? own : (performance.now() - start) / SECOND;
  return { seconds, megabytes: sample(), changeMs: await stage.slowestOtherChangeMs() };
}
