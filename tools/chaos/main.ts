import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatTime, messageOf, SECOND } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { Option, program } from 'commander';
import { check, unexercised } from './checker.ts';
import { FAULTS } from './faults.ts';
import { entriesOf, type Entry } from './history.ts';
import { run } from './run.ts';

const SHOWN = 20;
const kinds = Object.keys(FAULTS);

program
  .name('npm run chaos --')
  .description('Runs a clustered Muster under faults, and checks what happened against its promises.')
  .option('--seed <number>', 'decides the faults, though not the timing of what they meet', Number, 1)
  .option('--minutes <number>', 'for how long new faults begin', Number, 3)
  .option('--agents <number>', 'how many agents there are', Number, 200)
  .addOption(new Option('--faults <kind...>', 'what to choose from').choices([...kinds, 'none']).default(kinds, 'all'))
  .parse();
const options = program.opts<{ seed: number; minutes: number; agents: number; faults: string[] }>();

const folder = mkdtempSync(join(tmpdir(), 'muster-chaos-'));
const scope = new Scope(console.error);
process.once('SIGINT', () => void scope.end().then(() => process.exit(130)));
const say = (line: string, at = Date.now()): void => console.log(`${formatTime(at).slice(11, 23)} ${line}`);

try {
  const history = await run(scope, { ...options, longestFaultMs: 25 * SECOND, folder, say });
  const count = (type: Entry['type']): string => `${entriesOf(history, type).length} ${type}s`;
  say(`seed ${options.seed}: ${(['fault', 'write', 'event', 'step'] as const).map(count).join(', ')}`);
  for (const lack of unexercised(history)) say(`not put to the test: ${lack}`);
  const violations = check(history);
  for (const { promise, detail, at } of violations.slice(0, SHOWN)) say(`broken: ${promise}: ${detail}`, at);
  if (violations.length > 0) throw new Error(`${violations.length} violations`);
  say('every promise held');
} catch (error) {
  say(`failed: ${messageOf(error)}. The history and the logs are in ${folder}`);
  process.exitCode = 1;
}
await scope.end();
if (!process.exitCode) rmSync(folder, { recursive: true, force: true });
process.exit();
