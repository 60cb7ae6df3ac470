import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exec } from '@muster/contracts';
import { hostCommandOptions, killGroup, killTree, whyNotStarted } from '@muster/processes';
import { failing, LONGEST_OUTPUT_BYTES, passing, type Outcome } from '../outcome.ts';

/** How long output may trail the exit. A daemon that the command started can hold the pipes open for ever. */
const TRAILING_OUTPUT_MS = 100;

/** A command leads a session of its own, so nothing else would end it with this process. */
const running = new Set<number>();
process.on('exit', () => running.forEach(killTree));

function collectOutput(child: ChildProcess): () => string {
  let output = Buffer.alloc(0);
  const collect = (chunk: Buffer): void => {
    if (output.length < LONGEST_OUTPUT_BYTES) output = Buffer.concat([output, chunk]);
  };
  child.stdout?.on('data', collect);
  child.stderr?.on('data', collect);
  return () => output.toString('utf8', 0, LONGEST_OUTPUT_BYTES).trim();
}

export async function exec({ command: [program = '', ...args] }: Exec, signal: AbortSignal): Promise<Outcome> {
  const child = spawn(program, args, { ...hostCommandOptions(), stdio: ['ignore', 'pipe', 'pipe'] });
  const { pid } = child;
  if (pid === undefined) {
    const [error] = (await once(child, 'error')) as [unknown];
    return failing(`cannot run ${program}: ${whyNotStarted(error)}`);
  }

  const output = collectOutput(child);
  const closed = new Promise((resolve) => child.once('close', resolve));
  const kill = (): void => killTree(pid);
  running.add(pid);
  signal.addEventListener('abort', kill);
  await new Promise((resolve) => child.once('exit', resolve));
  signal.removeEventListener('abort', kill);
  running.delete(pid);

  // What each run left in the background would pile up.
  killGroup(pid);
  await Promise.race([closed, sleep(TRAILING_OUTPUT_MS, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();

  if (child.exitCode === 0) return passing(output());
  const end = child.exitCode === null ? `killed by ${String(child.signalCode)}` : `exit code ${child.exitCode}`;
  return failing(output() === '' ? end : `${end}: ${output()}`);
}
