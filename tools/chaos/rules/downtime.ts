import { SECOND } from '@muster/contracts/core';
import type { History } from '../history.ts';

/** How long after a workload's return a decision from before may still arrive: an agent needs time to reconnect. */
const RETURN_MS = 8 * SECOND;

interface Outage {
  readonly workload: string;
  readonly cause: string;
  readonly from: number;
  to: number;
}

export function outages(history: History, causes: readonly string[]): Outage[] {
  const all: Outage[] = [];
  for (const entry of history) {
    if ((entry.type !== 'down' && entry.type !== 'up') || !causes.includes(entry.cause)) continue;
    const { type, cause, workloads, at } = entry;
    if (type === 'down') all.push(...workloads.map((workload) => ({ workload, cause, from: at, to: Infinity })));
    else
      for (const own of all) if (own.cause === cause && workloads.includes(own.workload)) own.to = Math.min(own.to, at);
  }
  return all;
}

/** Says whether a workload was down for one of these causes at a time, or just before. */
export function downtime(history: History, causes: readonly string[]): (workload: string, at: number) => boolean {
  const all = outages(history, causes);
  return (name, at) => all.some(({ workload, from, to }) => workload === name && from <= at && at <= to + RETURN_MS);
}
