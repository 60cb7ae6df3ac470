import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { collectOutput } from '@muster/agent/probes';
import { Check, type RunAction, type StepResult } from '@muster/contracts';
import { formatDuration } from '@muster/contracts/core';
import { hideInMessage } from '@muster/domain/model';
import { describeExit, hostCommandOptions, killTree, whyNotStarted, type Exit } from '@muster/platform/process';
import type { Clock } from '@muster/platform/runtime';

const LONGEST_OUTPUT_BYTES = 4096;
const TRAILING_OUTPUT_MS = 250;

/**
 * Passes the output on while the agent listens, and then discards it until the last writer has gone. Writing straight
 * to the agent, a daemon would die of SIGPIPE when the agent ends; writing to a file, it would fill the disk.
 */
const RELAY = 'command -p cat; command -p cat >/dev/null';

/** Gives undefined if the command had to be killed. */
function exitWithin(clock: Clock, child: ChildProcess, timeoutMs: number): Promise<Exit | undefined> {
  return new Promise((resolve) => {
    // Not waiting for the exit, since a process of another user, or one that is stuck in the kernel, may never end.
    const cancel = clock.after(timeoutMs, () => {
      if (child.pid !== undefined) killTree(child.pid);
      resolve(undefined);
    });
    child.once('exit', (code, signal) => {
      cancel();
      resolve({ code, signal });
    });
  });
}

/** Runs an action's command. Only a timeout kills anything: what it leaves running is usually the point of it. */
export async function runCommand(
  clock: Clock,
  [program = '', ...args]: readonly string[],
  { id, timeoutMs }: Pick<RunAction, 'id' | 'timeoutMs'>,
): Promise<StepResult> {
  let relay: ChildProcess | undefined;
  try {
    const { stdin, stdout } = (relay = spawn('/bin/sh', ['-c', RELAY], {
      ...hostCommandOptions(),
      stdio: ['pipe', 'pipe', 'ignore'],
    }));
    await once(relay, 'spawn');
    const readOutput = collectOutput([stdout], -LONGEST_OUTPUT_BYTES);

    const { env, ...options } = hostCommandOptions();
    const child = spawn(program, args, {
      ...options,
      env: { ...env, MUSTER_STEP_ID: id },
      stdio: ['ignore', stdin, stdin],
    });
    await once(child, 'spawn');
    stdin.destroy();
    const exit = await exitWithin(clock, child, timeoutMs);
    // Every reader sees it, as they do the message of a check with that command.
    const asCheck = Check.create({ exec: { command: [program, ...args] } });
    const output = hideInMessage(asCheck, await readOutput(TRAILING_OUTPUT_MS));

    const end = exit ? describeExit(exit) : `was killed after ${formatDuration(timeoutMs)}`;
    return { state: exit?.code === 0 ? 'accepted' : 'failed', message: `the command ${end}`, output };
  } catch (error) {
    return { state: 'failed', message: `cannot run ${program}: ${whyNotStarted(error)}`, output: '' };
  } finally {
    relay?.stdin?.destroy();
    relay?.stdout?.destroy();
    relay?.unref();
  }
}
