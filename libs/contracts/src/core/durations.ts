import { MusterError } from './errors.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

const UNITS = new Map(Object.entries({ ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR }));
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμ]s|ms|s|m|h)/gy;
/** About 292 years, as in Go. */
const LONGEST_MS = 2 ** 63 / 1e6;

/** Milliseconds, or undefined if the text is not a Go-style duration of zero or more. */
export function tryParseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let ms = 0;
  let read = 0;
  for (const [part, amount, unit = ''] of text.matchAll(PART)) {
    ms += Number(amount) * (UNITS.get(unit) ?? NaN);
    read += part.length;
  }
  return read > 0 && read === text.length && ms <= LONGEST_MS ? ms : undefined;
}

/** A duration that may start with weeks and days, as in 30d. */
export function tryParseLongDuration(text: string): number | undefined {
  const [, weeks = '0', days = '0', rest = ''] = /^(?:(\d{1,4})w)?(?:(\d{1,5})d)?(.*)$/s.exec(text) ?? [];
  const ms = rest === '' && text !== '' ? 0 : tryParseDuration(rest);
  return ms === undefined ? undefined : (7 * Number(weeks) + Number(days)) * DAY + ms;
}

export function parseDuration(text: string): number {
  const ms = tryParseDuration(text);
  if (ms !== undefined) return ms;
  throw new MusterError('invalid', `${JSON.stringify(text)} is not a duration; write one like 500ms, 90s or 1h30m`);
}

/** The shortest Go-style form, to the millisecond. */
export function formatDuration(ms: number): string {
  const whole = Math.round(ms);
  if (whole < SECOND) return whole === 0 ? '0s' : `${whole}ms`;
  const parts = { h: Math.floor(whole / HOUR), m: Math.floor((whole % HOUR) / MINUTE), s: (whole % MINUTE) / SECOND };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount === 0 ? '' : `${amount}${unit}`))
    .join('');
}

const formatted = { epochMs: NaN, text: '' };

/** In a storm, dozens of events in a row have the same time. */
export function formatTime(epochMs: number): string {
  if (epochMs !== formatted.epochMs) [formatted.text, formatted.epochMs] = [new Date(epochMs).toISOString(), epochMs];
  return formatted.text;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** More than clocks differ by, and less than a mistaken time zone does. */
const CLOCK_SKEW_MS = 5 * MINUTE;

/** A time, or a duration before `now`. The result lies between 1970 and `now`. */
export function parseSince(text: string, now: number): number {
  const day = RFC_3339.exec(text)?.[1];
  // Date.parse takes 30 February for a day in March.
  const isTime = day !== undefined && !Number.isNaN(Date.parse(text)) && formatTime(Date.parse(day)).startsWith(day);
  const time = isTime ? Date.parse(text) : now - (tryParseLongDuration(text) ?? NaN);
  if (time > now + CLOCK_SKEW_MS) {
    throw new MusterError('invalid', `${text} is in the future, as it is now ${formatTime(now)}; check its zone`);
  }
  if (!Number.isNaN(time)) return Math.min(Math.max(time, 0), now);
  const cure = 'write one like 15m or 2026-01-05T10:00:00Z';
  throw new MusterError('invalid', `${JSON.stringify(text)} is neither a duration nor a time with a zone; ${cure}`);
}
