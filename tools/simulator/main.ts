import { formatTime, messageOf, MINUTE, SECOND } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { Option, program } from 'commander';
import { failuresOf, tableOf, totalsOf } from '../chaos/checker.ts';
import { count } from '../chaos/count.ts';
import { PLANTS } from './plants.ts';
import type { Outcome } from './run.ts';
import { startSimulator } from './simulator.ts';

/** Of each promise's breaches in a seed. */
const SHOWN = 2;
const ROUNDS = 4;

program
  .name('npm run simulate --')
  .description("Runs Muster's services on a simulated clock, network and NATS, and checks them against its promises.")
  .option('--seed <number>', 'of the first run; it decides all that happens', count, 1)
  .option('--runs <number>', 'how many seeds to run, from that one on', count, 1)
  .option('--rounds <number>', 'of faults in each run', count, ROUNDS)
  .option('--faults <kind...>', 'what to choose from; by default all')
  .addOption(new Option('--plant <bug>', 'run a copy with this bug, until it is caught').choices(Object.keys(PLANTS)))
  .option('--trace', "print the history and every program's log")
  .parse();
const options = program.opts<{
  seed: number;
  runs: number;
  rounds: number;
  faults?: string[];
  plant?: string;
  trace?: true;
}>();
const { runs, rounds, faults } = options;
if (runs === 0) program.error('--runs must be 1 or more');
const plant = options.plant === undefined ? undefined : PLANTS[options.plant];

const say = (at: number, line: string): void => console.log(`${formatTime(at).slice(14, 23)} ${line}`);

const commandFor = (seed: number): string =>
  [
    `npm run simulate -- --seed ${seed}`,
    ...(rounds === ROUNDS ? [] : [`--rounds ${rounds}`]),
    ...(faults ? [`--faults ${faults.join(' ')}`] : []),
    ...(options.plant === undefined ? [] : [`--plant ${options.plant}`]),
  ].join(' ');

/** Tells what went wrong in a run, and returns whether anything did. */
function report({ seed, verdicts, error, trace }: Outcome): boolean {
  for (const { at, line } of trace) say(at, line);
  const failures = error === undefined ? failuresOf(verdicts) : [error];
  if (failures.length === 0) return false;
  console.log(`seed ${seed}: ${failures.join('; ')}`);
  for (const { breaches } of verdicts) for (const { at, breach = '' } of breaches.slice(0, SHOWN)) say(at, breach);
  console.log(`Repeat it with: ${commandFor(seed)}\n`);
  return true;
}

const isCaught = ({ verdicts }: Outcome): boolean =>
  verdicts.some(({ promise, breaches }) => promise === plant?.breaks && breaches.length > 0);

function summarise(outcomes: readonly Outcome[], tookMs: number): void {
  const minutes = outcomes.reduce((sum, { simulatedMs }) => sum + simulatedMs, 0) / MINUTE;
  console.log(`${tableOf(totalsOf(outcomes.flatMap(({ verdicts }) => verdicts)))}\n`);
  console.log(
    `${outcomes.length} seeds, ${minutes.toFixed(1)} simulated minutes, in ${(tookMs / SECOND).toFixed(1)} s`,
  );
}

/** Throws if it has failed. */
async function simulate(scope: Scope): Promise<string> {
  const run = await startSimulator(scope, plant);
  const [outcomes, failed]: [Outcome[], number[]] = [[], []];
  const began = performance.now();
  for (let seed = options.seed; seed < options.seed + runs && !outcomes.slice(-1).some(isCaught); seed++) {
    const outcome = await run({ seed, rounds, faults: faults ?? plant?.faults, isTraced: options.trace });
    outcomes.push({ ...outcome, trace: [] });
    if (report(outcome)) failed.push(seed);
  }
  summarise(outcomes, performance.now() - began);
  if (plant && outcomes.some(isCaught)) return `the planted bug was caught by "${plant.breaks}"`;
  if (plant) throw new Error(`the planted bug was not caught by "${plant.breaks}"`);
  if (failed.length > 0) throw new Error(`seeds ${failed.join(', ')}`);
  return 'every promise was put to the test in every seed, and held';
}

const scope = new Scope(console.error);
process.once('SIGINT', () => void scope.end().then(() => process.exit(130)));
try {
  console.log(await simulate(scope));
} catch (error) {
  console.log(`failed: ${messageOf(error)}`);
  process.exitCode = 1;
}
await scope.end();
