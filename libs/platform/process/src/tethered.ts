import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { SECOND } from '@muster/contracts/core';

export type Exit = Readonly<{ code: number | null; signal: NodeJS.Signals | null }>;

export interface TetherOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly onLine?: (line: string, stream: 'stdout' | 'stderr') => void;
}

export interface TetheredProcess {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves once the process has ended and all its output has been read. */
  readonly exited: Promise<Exit>;
  /** Does nothing once the process has ended. */
  readonly signal: (signal: NodeJS.Signals) => void;
  /** Asks the process to end, and kills it if it has not after `graceMs`. */
  stop(graceMs?: number): Promise<Exit>;
}

// Only the parent holds the other end of descriptor 3, so the kernel closes it however the parent ends. A subshell
// waits for that and kills the process group. The shell itself becomes the command, which so keeps the child's pid.
const TETHER = `(trap '' HUP INT TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-`;

/**
 * Starts a process that cannot outlive this one, even if this one is killed. It has a process group of its own, so a
 * terminal's Ctrl-C reaches only the parent, which can then stop its children in order.
 */
export function spawnTethered(command: string, args: readonly string[], options: TetherOptions = {}): TetheredProcess {
  const { env, cwd, onLine } = options;
  const child = spawn('/bin/sh', ['-c', TETHER, 'tether', command, ...args], {
    env,
    cwd,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  for (const stream of ['stdout', 'stderr'] as const) {
    createInterface({ input: child[stream], crlfDelay: Infinity }).on('line', (line) => onLine?.(line, stream));
  }
  // A process need not read its input, and one that could not start is reported by its exit.
  child.stdin.on('error', () => undefined);
  child.on('error', (error) => onLine?.(error.message, 'stderr'));
  child.once('exit', () => child.stdio[3]?.destroy());
  const exited = new Promise<Exit>((resolve) => child.once('close', (code, signal) => resolve({ code, signal })));

  return {
    pid: child.pid ?? NaN,
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    exited,
    signal: (signal) => void child.kill(signal),
    async stop(graceMs = 10 * SECOND) {
      child.kill('SIGTERM');
      // A suspended process handles no signal until it is resumed.
      child.kill('SIGCONT');
      const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
      return exited.finally(() => clearTimeout(timer));
    },
  };
}

export const describeExit = ({ code, signal }: Exit): string =>
  signal === null ? `exited with code ${String(code)}` : `was ended by ${signal}`;
