import type { Span } from '@muster/contracts';
import type { Period } from './types.ts';

export const periodOf = ({ start, end }: Span): Period => ({ from: start, to: end || Infinity });

export const isOpen = (spans: readonly Span[]): boolean => spans.at(-1)?.end === 0;

export const spanOf = (start: number, end = 0): Span => ({ start, end, merged: 0, betweenMs: 0 });

/** Ends the one that lasts. One of no length leaves no trace. */
export function closed(spans: readonly Span[], at: number): readonly Span[] {
  const last = spans.at(-1);
  if (last?.end !== 0) return spans;
  return at > last.start ? spans.with(-1, { ...last, end: at }) : spans.slice(0, -1);
}

/** Merges neighbours until at most `most` are left. Those that are close for their age go first, so recent ones keep their detail. */
export function bounded(spans: readonly Span[], most: number, now: number): readonly Span[] {
  const all = [...spans];
  while (all.length > most) {
    const costs = all.slice(1).map(({ start, end }, at) => {
      const first = all[at]?.start ?? start;
      return end === 0 ? Infinity : (end - first) / Math.max(1, now - first);
    });
    const at = costs.indexOf(Math.min(...costs));
    const [first, second] = all.slice(at, at + 2) as [Span, Span];
    const betweenMs = first.betweenMs + second.betweenMs + second.start - first.end;
    all.splice(at, 2, { start: first.start, end: second.end, merged: first.merged + second.merged + 1, betweenMs });
  }
  return all;
}
