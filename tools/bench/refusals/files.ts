import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Scope } from '@muster/platform/runtime';
import { megabytesOf } from '../../usage.ts';
import { secondsFor, type Benchmark, type Figures } from '../benchmark.ts';
import { MUSTER_BIN, scratchDir } from '../processes.ts';

export const HEAP_CAP = '--max-old-space-size=256';
export const MIB = 2 ** 20;
const APPLY = 'apply -f';
const AGENT = 'agent --validate --config';

const workload = (name: number, rest = 'spec: {}'): string =>
  `{apiVersion: muster.dev/v1, kind: Workload, metadata: {name: w-${name}}, ${rest}}`;
const many = (length: number, make: (index: number) => string, between: string): string =>
  Array.from({ length }, (_, index) => make(index)).join(between);

/** The command, the file's content and words of the refusal. With no content, the file never ends. */
const INPUTS: Record<string, readonly [string, (() => string) | undefined, string]> = {
  endlessFile: [APPLY, undefined, 'larger than 384 MiB'],
  documents: [APPLY, () => many(250_001, workload, '\n---\n'), 'more than 250000 documents'],
  yamlItems: [APPLY, () => `items:\n- ${many(250_001, workload, '\n- ')}`, 'more than 250000 documents'],
  jsonItems: [APPLY, () => `{"items": [${many(250_001, workload, ',')}]}`, 'more than 250000 documents'],
  aliases: [APPLY, () => `a0: &a0 x\n${many(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`, '\n')}`, 'aliases'],
  levels: [APPLY, () => '['.repeat(MIB), '100 levels'],
  tokens: [APPLY, () => `a: [${'1,'.repeat(MIB)}]`, '250000 tokens'],
  objectBytes: [APPLY, () => `a: ${'x'.repeat(8 * MIB)}`, 'more than 8 MiB'],
  errors: [APPLY, () => many(50_000, (n) => workload(n, 'spek: {}'), '\n---\n'), 'too many errors'],
  resourceBytes: [
    APPLY,
    () => workload(0, `spec: {tags: [${many(99, (n) => `${'x'.repeat(60_000)}${n}`, ',')}]}`),
    '512 KiB',
  ],
  hclBytes: [AGENT, () => `node_name = "vm"\n# ${'x'.repeat(MIB)}`, 'larger than 128 KiB'],
  hclLevels: [AGENT, () => 'service {\n'.repeat(10_000), '16 levels'],
  endlessAgentFile: [AGENT, undefined, 'larger than 8 MiB'],
  agentWorkloads: [AGENT, () => `workloads: [${many(10_000, (n) => `{name: w-${n}}`, ',')}]`, 'at most 1000'],
  endlessAgentWorkloads: [AGENT, () => `workloads: [${many(250_000, (n) => `{name: w-${n}}`, ',')}]`, 'at most 1000'],
};

/** How long the command takes to refuse a file that is past each limit, and its memory, under a cap on its heap. */
export const refusedFiles: Benchmark = async ({ scope }) => {
  const folder = await scratchDir(scope);
  const figures: Record<string, Figures> = {};
  for (const [name, [command, content, words]] of Object.entries(INPUTS)) {
    const path = join(folder, name.startsWith('hcl') ? 'input.hcl' : 'input.yaml');
    if (content) writeFileSync(path, content());
    const args = [...command.split(' '), content ? path : '/dev/zero'];
    let megabytes = 0;
    figures[`${name}Seconds`] = {
      muster: await secondsFor(async () => (megabytes = await refuse(scope, args, words))),
    };
    figures[`${name}Mb`] = { muster: megabytes };
  }
  return figures;
};

/** Gives the most memory that it took. */
async function refuse(scope: Scope, args: readonly string[], words: string): Promise<number> {
  const child = spawn(process.execPath, [HEAP_CAP, MUSTER_BIN, ...args]);
  scope.defer(() => child.kill());
  const ended = Promise.all([text(child.stderr), once(child, 'exit')]);
  let megabytes = 0;
  while (child.exitCode === null && child.signalCode === null) {
    megabytes = megabytesOf(child.pid ?? 0, 'VmHWM') || megabytes;
    await scope.sleep(10);
  }
  const [errors] = await ended;
  if (child.exitCode === 1 && errors.includes(words)) return megabytes;
  throw new Error(`${args.join(' ')} was not refused with "${words}": ${errors.slice(-500)}`);
}
