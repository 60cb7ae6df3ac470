import type { Coverage, Span, Uptime } from '@muster/contracts';
import { DAY } from '@muster/contracts/core';
import { bounded, closed, isOpen, spanOf } from './spans.ts';

/** 13 months. */
export const KEPT_MS = 397 * DAY;

const MOST_GAPS = 500;
const LISTS = { down: 'outages', unknown: 'unknown', absent: 'absent' } as const;
const MOST = { outages: 500, unknown: 100, absent: 100 };

export type UptimeState = 'up' | keyof typeof LISTS;

const kept = (spans: readonly Span[], now: number): Span[] =>
  spans.filter(({ end }) => end === 0 || end > now - KEPT_MS);

/** The record, once the service has this state from `time` on. It begins when the service is first up, and ends long after it has gone. */
export function recordUptime(
  before: Uptime | undefined,
  { namespace, service }: Pick<Uptime, 'namespace' | 'service'>,
  state: UptimeState,
  time: number,
): Uptime | undefined {
  if (!before)
    return state === 'up' ? { namespace, service, since: time, outages: [], unknown: [], absent: [] } : undefined;
  // The clocks of two leaders may differ.
  const lasts = Object.values(LISTS).flatMap((name) => before[name].at(-1) ?? []);
  const at = Math.max(time, before.since, ...lasts.flatMap(({ start, end }) => [start, end]));
  const next = (own: keyof typeof LISTS): readonly Span[] => {
    const spans = kept(before[LISTS[own]], at);
    if (own !== state) return closed(spans, at);
    return isOpen(spans) ? spans : bounded([...spans, spanOf(at)], MOST[LISTS[own]], at);
  };
  const after = { ...before, outages: next('down'), unknown: next('unknown'), absent: next('absent') };
  return state === 'absent' && (after.absent.at(-1)?.start ?? at) < at - KEPT_MS ? undefined : after;
}

/** After a watch without a break from `from` until `until`. */
export function extendCoverage(before: Coverage | undefined, from: number, until: number): Coverage {
  if (!before) return { until, gaps: [] };
  const gap = from > before.until ? [spanOf(before.until, from)] : [];
  return {
    until: Math.max(until, before.until),
    gaps: bounded([...kept(before.gaps, until), ...gap], MOST_GAPS, until),
  };
}
