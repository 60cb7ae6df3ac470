// What processes use, as Linux counts it.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** The unit of /proc/PID/stat, whatever the kernel's own tick. */
const TICK_MS = 10;

/** What is resident now, or with `VmHWM` the most that ever was. */
export const megabytesOf = (pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;

export function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

/** How much of one core the process uses over the next while. */
export async function cpuPercentOf(pid: number, ms: number): Promise<number> {
  const [start, before] = [performance.now(), cpuMsOf(pid)];
  await sleep(ms);
  return (100 * (cpuMsOf(pid) - before)) / (performance.now() - start);
}
