import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatTime, messageOf, SECOND } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { Option, program } from 'commander';
import { check, failuresOf, tableOf, type Verdict } from './checker.ts';
import { FAULTS } from './faults.ts';
import { bundle } from './plant.ts';
import { PLANTS } from './plants.ts';
import { run } from './run.ts';

/** Of each promise's breaches. */
const SHOWN = 5;
const kinds = Object.keys(FAULTS);

program
  .name('npm run chaos --')
  .description('Runs Muster under faults, and checks what happened against its promises.')
  .option('--seed <number>', 'decides the faults, though not the timing of what they meet', Number, 1)
  .option('--minutes <number>', 'for how long new faults begin', Number, 3)
  .option('--agents <number>', 'how many agents there are', Number, 200)
  .addOption(new Option('--servers <number>', 'of NATS; by default 3 for an odd seed, else 1').choices(['1', '3']))
  .addOption(new Option('--faults <kind...>', 'what to choose from; by default all').choices([...kinds, 'none']))
  .addOption(
    new Option('--plant <bug>', 'run a copy with this bug, and fail unless it is caught').choices(Object.keys(PLANTS)),
  )
  .parse();
const options = program.opts<{
  seed: number;
  minutes: number;
  agents: number;
  servers?: string;
  faults?: string[];
  plant?: keyof typeof PLANTS;
}>();

const { seed, minutes, agents } = options;
const isLone = options.servers === undefined ? seed % 2 === 0 : options.servers === '1';
const isPossible = (kind: string): boolean => !isLone || !FAULTS[kind]?.needsCluster;
const plant = options.plant === undefined ? undefined : PLANTS[options.plant];
const faults: readonly string[] = options.faults ?? plant?.faults ?? kinds.filter(isPossible);
for (const kind of faults) if (!isPossible(kind)) program.error(`--faults: ${kind} needs a cluster; add --servers 3`);

const folder = mkdtempSync(join(tmpdir(), 'muster-chaos-'));
const scope = new Scope(console.error);
process.once('SIGINT', () => void scope.end().then(() => process.exit(130)));
const say = (line: string, at = Date.now()): void => console.log(`${formatTime(at).slice(11, 23)} ${line}`);

function report(verdicts: readonly Verdict[]): void {
  console.log(`\n${tableOf(verdicts)}\n`);
  for (const { promise, breaches } of verdicts)
    for (const { at, breach } of breaches.slice(0, SHOWN)) say(`${promise}: ${breach}`, at);
}

/** Throws if the run has failed. */
function conclude(verdicts: readonly Verdict[]): string {
  if (plant) {
    const isCaught = verdicts.some(({ promise, breaches }) => promise === plant.breaks && breaches.length > 0);
    if (!isCaught) throw new Error(`the planted bug was not caught by "${plant.breaks}"`);
    return `the planted bug was caught by "${plant.breaks}"`;
  }
  const failures = failuresOf(verdicts);
  if (failures.length > 0) throw new Error(failures.join('; '));
  return 'every promise was put to the test, and held';
}

try {
  say(`seed ${seed}, on ${isLone ? 'a lone NATS server' : 'three NATS servers'}`);
  const command = plant ? await bundle('apps/cli/src/main.ts', join(folder, 'planted'), plant) : 'dist/muster.js';
  const plan = { seed, minutes, agents, faults, longestFaultMs: 25 * SECOND, command, folder, say };
  const verdicts = check(await run(scope, { ...plan, servers: isLone ? 1 : 3 }));
  report(verdicts);
  say(conclude(verdicts));
} catch (error) {
  say(`failed: ${messageOf(error)}. The history and the logs are in ${folder}`);
  process.exitCode = 1;
}
await scope.end();
if (!process.exitCode) rmSync(folder, { recursive: true, force: true });
process.exit();
