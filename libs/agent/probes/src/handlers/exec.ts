import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Exec } from '@muster/contracts';
import { LONGEST_CHECK_MESSAGE } from '@muster/domain/model';
import { hostCommandOptions, killGroup, killTree, whyNotStarted } from '@muster/platform/process';
import { systemClock } from '@muster/platform/runtime';
import { failing, LONGEST_OUTPUT_BYTES, passing, warning, type Outcome } from '../outcome.ts';
import type { Dialect } from './dialect.ts';
import { killOnExit } from './running-commands.ts';

/** How long output may trail the exit. A daemon that the command started can hold the pipes open for ever. */
const TRAILING_OUTPUT_MS = 100;

/** Leaves room in a message for the exit code. */
const LONGEST_TAIL = LONGEST_CHECK_MESSAGE - 32;

function collectOutput(child: ChildProcess, part: 'start' | 'end'): () => string {
  let output = Buffer.alloc(0);
  const collect = (chunk: Buffer): void => {
    if (part === 'end') output = Buffer.concat([output, chunk]).subarray(-LONGEST_TAIL);
    else if (output.length < LONGEST_OUTPUT_BYTES) output = Buffer.concat([output, chunk]);
  };
  child.stdout?.on('data', collect);
  child.stderr?.on('data', collect);
  return () => output.toString('utf8', 0, LONGEST_OUTPUT_BYTES).trim();
}

export async function exec(
  { command: [program = '', ...args] }: Exec,
  { dialect }: Dialect,
  signal: AbortSignal,
): Promise<Outcome> {
  const isConsul = dialect === 'consul';
  const child = spawn(program, args, { ...hostCommandOptions(), stdio: ['ignore', 'pipe', 'pipe'] });
  const { pid } = child;
  if (pid === undefined) {
    const [error] = (await once(child, 'error')) as [unknown];
    return failing(`cannot run ${program}: ${whyNotStarted(error)}`);
  }

  const output = collectOutput(child, isConsul ? 'end' : 'start');
  const closed = new Promise((resolve) => child.once('close', resolve));
  const kill = (): void => killTree(pid);
  const release = killOnExit(pid);
  signal.addEventListener('abort', kill);
  await new Promise((resolve) => child.once('exit', resolve));
  signal.removeEventListener('abort', kill);
  release();

  // What each run left in the background would pile up.
  killGroup(pid);
  await Promise.race([closed, once(systemClock.timeout(TRAILING_OUTPUT_MS), 'abort')]);
  child.stdout.destroy();
  child.stderr.destroy();

  if (child.exitCode === 0) return passing(output());
  const end = child.exitCode === null ? `killed by ${String(child.signalCode)}` : `exit code ${child.exitCode}`;
  const outcome = isConsul && child.exitCode === 1 ? warning : failing;
  return outcome(output() === '' ? end : `${end}: ${output()}`);
}
