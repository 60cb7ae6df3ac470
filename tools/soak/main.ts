import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatTime, messageOf, MINUTE } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { program } from 'commander';
import { Dice } from '../chaos/dice.ts';
import { bundle } from '../chaos/plant.ts';
import { openStage } from '../chaos/stage.ts';
import { EDITS } from './retention.ts';
import { soak, type Outcome } from './run.ts';
import { evaluateGrowth } from './verdict.ts';

/** Two thirds of a run must outlast a host's life and all that is kept of it. */
const FEWEST_MINUTES = 5;
/** Of the hosts that have long gone, for what a process's compiled code and caches hold by chance. */
const MOST_REMEMBERED = 3;

const { minutes } = program
  .name('npm run soak --')
  .description('Runs Muster while hosts and workloads come and go, and fails if a service or the store keeps growing.')
  .option('--minutes <number>', 'for how long', Number, 30)
  .parse()
  .opts<{ minutes: number }>();
if (!(minutes >= FEWEST_MINUTES)) program.error(`--minutes must be ${FEWEST_MINUTES} or more`);

const folder = mkdtempSync(join(tmpdir(), 'muster-soak-'));
const scope = new Scope(console.error);
process.once('SIGINT', () => void scope.end().then(() => process.exit(130)));
const say = (line: string): void => console.log(`${formatTime(Date.now()).slice(11, 19)} ${line}`);

/** Prints the table, and gives the failures. */
function report({ series, remembered }: Outcome): string[] {
  const failures: string[] = [];
  const print = (cells: readonly string[], name: string): void =>
    console.log(`${cells.map((cell) => cell.padStart(8)).join(' ')}  ${name}`);
  print(['FIRST', 'MIDDLE', 'LAST', 'GROWTH'], 'MEAN OF EACH THIRD');
  for (const each of series) {
    const { thirds, percent, isFlat } = evaluateGrowth(each);
    print([...thirds.map((mean) => mean.toFixed(2)), `${percent.toFixed(1)}%`], each.name);
    if (!isFlat) failures.push(`${each.name} grew by over ${each.allowedPercent}%`);
  }
  for (const [name, hosts] of remembered) {
    if (hosts.length > 0) console.log(`${name} still names the hosts ${hosts.slice(0, 20).join(', ')}`);
    if (hosts.length > MOST_REMEMBERED) failures.push(`${name} remembers ${hosts.length} hosts that have long gone`);
  }
  return failures;
}

try {
  const installed = { command: await bundle('tools/soak/measured.ts', join(folder, 'command'), EDITS) };
  const outcome = await new Promise<Outcome>((resolve, abort) => {
    const basics = { scope, installed, dice: new Dice('soak'), note: () => undefined, say, folder, abort };
    openStage(basics, { servers: 1, isSecured: true })
      .then((stage) => soak(stage, minutes * MINUTE))
      .then(resolve, abort);
  });
  const failures = report(outcome);
  if (failures.length > 0) throw new Error(failures.join('; '));
  say("each service's memory is flat, and the store has stopped growing");
} catch (error) {
  say(`failed: ${messageOf(error)}. The logs and any snapshots of heaps are in ${folder}`);
  process.exitCode = 1;
}
await scope.end();
if (!process.exitCode) rmSync(folder, { recursive: true, force: true });
process.exit();
