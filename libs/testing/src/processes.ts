import { execFileSync } from 'node:child_process';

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
