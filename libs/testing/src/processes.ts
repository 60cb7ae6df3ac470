import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { vi } from 'vitest';

type Listed = Readonly<{ pid: number; parent: number; command: string }>;

/** Zombies are left out: they have ended, and only wait for a parent that may never ask. */
function livingProcesses(): Listed[] {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  return Array.from(table.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm), ([, pid, parent, command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

/** Those of the processes that have not ended. */
export function stillRunning(pids: readonly number[]): number[] {
  const living = new Set(livingProcesses().map(({ pid }) => pid));
  return pids.filter((pid) => living.has(pid));
}

export function descendantsOf(pid: number, all = livingProcesses()): Listed[] {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

/** On Linux a stop signal goes to one thread, and the others work on until that one gets its turn on a core. */
export async function untilSuspended(pid: number): Promise<void> {
  if (process.platform !== 'linux') return;
  const isStopped = (thread: string): boolean =>
    /\) T /.test(readFileSync(`/proc/${pid}/task/${thread}/stat`, 'latin1'));
  await vi.waitUntil(() => readdirSync(`/proc/${pid}/task`).every(isStopped), { timeout: 30_000, interval: 1 });
}
