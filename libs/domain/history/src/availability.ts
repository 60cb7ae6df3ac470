import type { Coverage, Span, Uptime } from '@muster/contracts';
import { formatTime, SECOND } from '@muster/contracts/core';
import { KEPT_MS } from './records.ts';
import { periodOf, spanOf } from './spans.ts';
import type { AvailabilityReport, Period } from './types.ts';

/** The record is brought up to date every few seconds. One that is older than this has been left alone. */
const FRESH_MS = 12 * SECOND;

const within = (a: Period, b: Period): Period => ({ from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) });
const lengthOf = ({ from, to }: Period): number => Math.max(0, to - from);
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const seconds = (ms: number): number => Math.round(ms) / SECOND;

/** Of merged spans, the share that was spent in them. */
const densityOf = ({ start, end, betweenMs }: Span): number => (betweenMs === 0 ? 1 : 1 - betweenMs / (end - start));

/** Works out availability at one moment. All of a gap counts as unknown, also of several that were merged. */
export class Availability {
  /** Reports end here at the latest. */
  readonly end: number;
  readonly #gaps: readonly Period[];
  /** The length of the gaps before each. */
  readonly #before: number[] = [0];

  constructor(
    coverage: Coverage,
    private readonly now: number,
  ) {
    const isFresh = now - coverage.until < FRESH_MS;
    this.end = isFresh ? coverage.until : now;
    this.#gaps = [...coverage.gaps, spanOf(coverage.until)].map(periodOf);
    for (const gap of this.#gaps) this.#before.push((this.#before.at(-1) ?? 0) + lengthOf(gap));
  }

  /** Undefined if the service did not exist then. `objective` is from 0 to 1. */
  of(uptime: Uptime, asked: Period, objective?: number): AvailabilityReport | undefined {
    const period = within(asked, {
      from: Math.max(uptime.since, this.now - KEPT_MS),
      to: Math.max(this.end, uptime.since),
    });
    const knownIn = (spans: readonly Span[], where = period): number =>
      sum(spans.map((span) => this.#known(within(periodOf(span), where)) * densityOf(span)));
    const absentMs = sum(uptime.absent.map((span) => lengthOf(within(periodOf(span), period)) * densityOf(span)));
    if (period.to < period.from || (absentMs > 0 && absentMs === lengthOf(period))) return undefined;

    const downMs = knownIn(uptime.outages);
    const upMs = this.#known(period) - downMs - knownIn(uptime.unknown) - knownIn(uptime.absent);
    const outages = uptime.outages.filter((span) => span.start <= period.to && periodOf(span).to > period.from);
    const ended = outages.filter(({ end }) => end !== 0 && end <= period.to);
    const countOf = (spans: readonly Span[]): number => sum(spans.map(({ merged }) => merged + 1));
    return {
      namespace: uptime.namespace,
      service: uptime.service,
      from: formatTime(period.from),
      to: formatTime(period.to),
      availability: upMs + downMs > 0 ? upMs / (upMs + downMs) : undefined,
      upSeconds: seconds(upMs),
      downSeconds: seconds(downMs),
      unknownSeconds: seconds(Math.max(0, lengthOf(period) - absentMs - upMs - downMs)),
      outages: countOf(outages),
      meanRecoverySeconds:
        ended.length > 0 ? seconds(knownIn(ended, { from: 0, to: period.to }) / countOf(ended)) : undefined,
      objective,
      budgetLeftSeconds: objective === undefined ? undefined : seconds((1 - objective) * (upMs + downMs) - downMs),
    };
  }

  #known(period: Period): number {
    return period.to <= period.from
      ? 0
      : lengthOf(period) - this.#blindBefore(period.to) + this.#blindBefore(period.from);
  }

  #blindBefore(time: number): number {
    let [low, high] = [0, this.#gaps.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#gaps[middle]?.to ?? Infinity) <= time) low = middle + 1;
      else high = middle;
    }
    return (this.#before[low] ?? 0) + Math.max(0, time - (this.#gaps[low]?.from ?? time));
  }
}

/** As a percentage that is rounded down, so that only a service that was never down has 100%. */
export const formatShare = (share: number): string => `${Math.floor(share * 1e6 + 1e-6) / 1e4}%`;
