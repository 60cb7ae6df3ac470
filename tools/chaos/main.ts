import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatTime, messageOf, SECOND } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { Option, program } from 'commander';
import { check, failuresOf, tableOf, totalsOf, type Verdict } from './checker.ts';
import { count } from './count.ts';
import { FAULTS } from './faults.ts';
import { entriesOf } from './history.ts';
import { PARTS, partsOf, promisesOf, type PartName } from './parts/index.ts';
import { bundle } from './plant.ts';
import { PLANTS } from './plants.ts';
import { buildRelease, RELEASE } from './release.ts';
import { run, type Plan } from './run.ts';

/** Of each promise's breaches. */
const SHOWN = 5;
const kinds = Object.keys(FAULTS);

program
  .name('npm run chaos --')
  .description('Runs Muster under faults, and checks what happened against its promises.')
  .option('--seed <number>', 'decides the parts and the faults, though not the timing of what they meet', count, 1)
  .option('--runs <number>', 'how many seeds to run, from that one on', count, 1)
  .option('--minutes <number>', 'for how long new faults begin', Number, 3)
  .option('--agents <number>', 'how many agents there are', count, 200)
  .addOption(new Option('--servers <number>', 'of NATS; by default 3 for an odd seed, else 1').choices(['1', '3']))
  .addOption(new Option('--parts <part...>', "in place of the seed's").choices([...Object.keys(PARTS), 'none']))
  .addOption(new Option('--faults <kind...>', 'what to choose from; by default all').choices([...kinds, 'none']))
  .option('--released <file>', `the dist/muster.js to upgrade from; by default ${RELEASE} is built from git`)
  .addOption(
    new Option('--plant <bug>', 'run a copy with this bug, and fail unless it is caught').choices(Object.keys(PLANTS)),
  )
  .parse();
const options = program.opts<{
  seed: number;
  runs: number;
  minutes: number;
  agents: number;
  servers?: string;
  parts?: (PartName | 'none')[];
  faults?: string[];
  released?: string;
  plant?: keyof typeof PLANTS;
}>();
if (options.runs === 0) program.error('--runs must be 1 or more');
const plant = options.plant === undefined ? undefined : PLANTS[options.plant];
const say = (line: string, at = Date.now()): void => console.log(`${formatTime(at).slice(11, 23)} ${line}`);

function planOf(seed: number): Omit<Plan, 'command' | 'folder'> {
  const { minutes, agents } = options;
  const servers = (options.servers === undefined ? seed % 2 === 0 : options.servers === '1') ? 1 : 3;
  const parts = options.parts?.filter((name) => name !== 'none') ?? partsOf(seed);
  const fits = (kind: string): boolean => FAULTS[kind]?.fits?.({ servers, parts }) ?? true;
  const faults: readonly string[] = options.faults ?? plant?.faults ?? kinds.filter(fits);
  for (const kind of faults)
    if (!fits(kind)) program.error(`--faults: seed ${seed} cannot have ${kind}; give other --servers or --parts`);
  const released = parts.includes('upgrade') ? (options.released ?? buildRelease(say)) : undefined;
  return { seed, minutes, agents, servers, parts, faults, released, longestFaultMs: 25 * SECOND, say };
}

/** Throws if the run has failed. */
function conclude(verdicts: readonly Verdict[]): string {
  for (const { promise, breaches } of verdicts)
    for (const { at, breach } of breaches.slice(0, SHOWN)) say(`${promise}: ${breach}`, at);
  if (plant) {
    const isCaught = verdicts.some(({ promise, breaches }) => promise === plant.breaks && breaches.length > 0);
    if (!isCaught) throw new Error(`the planted bug was not caught by "${plant.breaks}"`);
    return `the planted bug was caught by "${plant.breaks}"`;
  }
  const failures = failuresOf(verdicts);
  if (failures.length > 0) throw new Error(failures.join('; '));
  return 'every promise was put to the test, and held';
}

const tally = (names: readonly string[]): string =>
  [...new Set(names)]
    .sort()
    .map((name) => `${name} ${names.filter((each) => each === name).length}`)
    .join(', ');

const plans = Array.from({ length: options.runs }, (_, index) => planOf(options.seed + index));
const [verdicts, struck, failed]: [Verdict[], string[], number[]] = [[], [], []];
const [whole, began] = [new Scope(console.error), Date.now()];
process.once('SIGINT', () => void whole.end().then(() => process.exit(130)));

for (const plan of plans) {
  const { seed, servers, parts } = plan;
  const [scope, folder] = [whole.child(), mkdtempSync(join(tmpdir(), 'muster-chaos-'))];
  try {
    say(`seed ${seed}, on ${servers === 1 ? 'a lone NATS server' : 'three NATS servers'}: ${parts.join(', ')}`);
    const command = plant ? await bundle('apps/cli/src/main.ts', join(folder, 'planted'), [plant]) : 'dist/muster.js';
    const history = await run(scope, { ...plan, command, folder }).finally(() => scope.end());
    const own = check(history, 0, promisesOf(parts));
    verdicts.push(...own);
    struck.push(...entriesOf(history, 'fault').map(({ kind }) => kind));
    say(`seed ${seed}: ${conclude(own)}\n`);
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    say(`seed ${seed} failed: ${messageOf(error)}. The history and the logs are in ${folder}\n`);
    failed.push(seed);
  }
}
console.log(`${tableOf(totalsOf(verdicts))}\n`);
console.log(`Parts: ${tally(plans.flatMap(({ parts }) => parts))}\nFaults: ${tally(struck)}`);
console.log(
  `${plans.length - failed.length} of ${plans.length} seeds passed, in ${Math.round((Date.now() - began) / SECOND)} s`,
);
if (failed.length > 0) console.log(`failed: seeds ${failed.join(', ')}`);
process.exit(failed.length > 0 ? 1 : 0);
