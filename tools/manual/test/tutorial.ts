import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, tempDir } from '@muster/testing';
import { programPath, reservePort } from '@muster/testing/lab';
import { expect } from 'vitest';
import { MUSTER_BIN } from '../../../apps/e2e/src/support/muster.ts';
import { readPage, stepsOf } from './pages.ts';
import type { Product } from './product.ts';

export const TUTORIAL = 'docs/tutorial.md';
const FILES = 'examples/shop';

/** Times and the widths of columns differ from run to run. */
const steady = (line: string): string =>
  line
    .replace(/\d{4}-\S+Z|\d\d:\d\d:\d\d(\.\d+)?|\b(\d+(\.\d+)?(ms|s|m|h))+\b/g, 'TIME')
    .replace(/\s+/g, ' ')
    .trim();

/** Only commands that read may be repeated until they print what the page shows. */
const READS = /^(muster (get|explain|history|plan)|kubectl get|curl(?!.*crash))/;

/** Types each command of the tutorial into bash, with free ports in place of the usual ones. */
export async function followTutorial({ env, endpoints, cluster }: Product): Promise<void> {
  const port = await reservePort();
  const moved = (text: string): string =>
    text.replaceAll('8080', String(port)).replaceAll('http://127.0.0.1:7480', endpoints.router);
  const cwd = tempDir();
  mkdirSync(join(cwd, FILES), { recursive: true });
  for (const name of readdirSync(FILES)) {
    writeFileSync(join(cwd, FILES, name), moved(readFileSync(join(FILES, name), 'utf8')));
  }
  symlinkSync(MUSTER_BIN, join(cwd, 'muster'));
  symlinkSync(programPath('kubectl'), join(cwd, 'kubectl'));
  const PATH = [cwd, process.env.PATH].join(delimiter);
  const options = { cwd, env: { ...env, PATH, HOME: cwd, MUSTER_PORT: '0', KUBECONFIG: cluster.kubeconfig() } };

  // The server that a repair starts is nobody's child.
  onCleanup(() => fetch(`http://127.0.0.1:${port}/crash`).then(Boolean, Boolean));
  const exported: string[] = [];
  const sessions = readPage(TUTORIAL).blocks.filter(({ language }) => language === 'console');
  for (const { command, output } of sessions.flatMap(({ text }) => stepsOf(moved(text)))) {
    const bash = (line: string): string[] => ['-c', [...exported, line].join('\n')];
    const type = async (): Promise<string[]> =>
      (await promisify(execFile)('bash', bash(command), options)).stdout.split('\n').map(steady);
    const shown = expect.arrayContaining(output.filter((line) => line !== '…').map(steady));

    if (command.startsWith('export ')) exported.push(command);
    else if (READS.test(command)) await expect.poll(type, { message: command, interval: 200 }).toEqual(shown);
    else if (!command.endsWith(' &')) expect(await type(), command).toEqual(shown);
    else {
      const lines: string[] = [];
      const onLine = (line: string): void => void lines.push(steady(line));
      const child = spawnTethered('bash', bash(`exec ${command.slice(0, -2)}`), { ...options, onLine });
      onCleanup(() => child.stop(0).then(Boolean));
      await expect.poll(() => lines, { message: command }).toEqual(shown);
    }
  }
}
