import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Exec } from '@muster/contracts';
import { LONGEST_CHECK_MESSAGE } from '@muster/domain/model';
import { hostCommandOptions, killGroup, killTree, whyNotStarted } from '@muster/platform/process';
import { failing, LONGEST_OUTPUT_BYTES, passing, warning, type Outcome } from '../outcome.ts';
import type { Dialect } from './dialect.ts';
import { collectOutput } from './output.ts';
import { killOnExit } from './running-commands.ts';

const TRAILING_OUTPUT_MS = 100;

/** Leaves room in a message for the exit code. */
const LONGEST_TAIL = LONGEST_CHECK_MESSAGE - 32;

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

  const readOutput = collectOutput([child.stdout, child.stderr], isConsul ? -LONGEST_TAIL : LONGEST_OUTPUT_BYTES);
  const kill = (): void => killTree(pid);
  const release = killOnExit(pid);
  signal.addEventListener('abort', kill);
  await new Promise((resolve) => child.once('exit', resolve));
  signal.removeEventListener('abort', kill);
  release();

  // What each run left in the background would pile up.
  killGroup(pid);
  const output = await readOutput(TRAILING_OUTPUT_MS);

  if (child.exitCode === 0) return passing(output);
  const end = child.exitCode === null ? `killed by ${String(child.signalCode)}` : `exit code ${child.exitCode}`;
  const outcome = isConsul && child.exitCode === 1 ? warning : failing;
  return outcome(output === '' ? end : `${end}: ${output}`);
}
