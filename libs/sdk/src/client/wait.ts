import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, LONGEST_TIMER_MS, MusterError } from '@muster/contracts/core';
import { matchesSelector, parseGoal, parseSelector, Progress } from '@muster/domain/model';
import type { Client } from './client.ts';
import type { Filter } from './types.ts';

const STALE_POLL_MS = 500;

export interface WaitTerms {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** `describe` says how things stand. */
  readonly onProgress?: (describe: () => string) => void;
}

/** Follows events until the goal is met, and says how things stand then. */
export async function waitFor(
  client: Client,
  filter: Omit<Filter, 'state' | 'mesh'>,
  goal: string,
  terms: WaitTerms,
): Promise<string> {
  const { timeoutMs, onProgress } = terms;
  const progress = new Progress(parseGoal(goal));
  const labels = filter.labelSelector === undefined ? undefined : parseSelector(filter.labelSelector);
  const expiry = new AbortController();
  const signal = AbortSignal.any([expiry.signal, ...(terms.signal ? [terms.signal] : [])]);
  const timer = setTimeout(() => expiry.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  let trouble: string | undefined;
  const describe = (): string => trouble ?? progress.describe();
  try {
    // Health that nobody keeps current proves nothing.
    while (!signal.aborted) {
      trouble = (await client.stale()).find(({ service }) => service === 'health-aggregation')?.message;
      if (trouble === undefined) break;
      onProgress?.(describe);
      await sleep(STALE_POLL_MS, undefined, { signal }).catch(() => undefined);
    }
    // However short the time, it is enough to look once.
    const looking = new AbortController();
    let isSynced = false;
    let hasLooked = false;
    signal.addEventListener('abort', () => (hasLooked || terms.signal?.aborted) && looking.abort());
    for await (const next of trouble === undefined && !terms.signal?.aborted ? client.watch(filter, looking) : []) {
      if (next.type === 'changed') {
        const { item } = next;
        const isSelected =
          (!labels || matchesSelector(labels, item.labels)) && item.agent === (filter.agent ?? item.agent);
        progress.take(item, isSelected);
      } else if (next.type === 'reset') progress.clear();
      if (next.type !== 'changed') isSynced = next.type === 'synced';
      trouble = next.type === 'disconnected' ? next.error.message : undefined;
      hasLooked ||= isSynced || trouble !== undefined;
      if (isSynced && progress.isMet) return describe();
      if (hasLooked && signal.aborted) break;
      if (hasLooked) onProgress?.(describe);
    }
  } finally {
    clearTimeout(timer);
  }
  const why = expiry.signal.aborted ? `timed out after ${formatDuration(timeoutMs)}` : 'stopped';
  throw new MusterError('timeout', `${why} waiting for ${goal}: ${describe()}`);
}
