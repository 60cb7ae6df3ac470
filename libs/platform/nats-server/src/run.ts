import { execFile } from 'node:child_process';
import { MINUTE } from '@muster/contracts/core';

/** Runs a program to its end and gives what it printed. A failure's message is the program's own last complaint. */
export function run(
  program: string,
  args: readonly string[],
  options: Readonly<{ env: NodeJS.ProcessEnv; cwd?: string; timeout?: number }>,
): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { timeout: 5 * MINUTE, killSignal: 'SIGKILL', ...options }, (cause, stdout, stderr) => {
      if (cause === null) return resolve(stdout);
      if (cause.code === 'ENOENT') return reject(new Error(`${program} is not installed`, { cause }));
      const complaint = cause.killed ? 'it took too long' : stderr.trim().split('\n').at(-1);
      reject(new Error(`${program} failed: ${complaint || String(cause.code ?? cause.signal)}`, { cause }));
    });
  });
}
