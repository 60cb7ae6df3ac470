// Times as people type them. One without a zone is local.
import { formatTime, MusterError, tryParseLongDuration } from '@muster/contracts/core';

const CLOCK = String.raw`([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(\.\d+)?)?`;
const TIME_OF_DAY = new RegExp(`^${CLOCK}$`);
const DATE = new RegExp(String.raw`^(\d{4}-\d\d-\d\d)(?:[T ]+${CLOCK} ?(Z|[+-]\d\d:\d\d)?)?$`, 'i');

/** NaN if the text is no time. A time of day is the next such after `anchor`, or with -1 the last one up to it. */
function readTime(text: string, anchor: number, direction: 1 | -1): number {
  const [, hours, minutes, seconds = 0] = TIME_OF_DAY.exec(text) ?? [];
  if (hours !== undefined) {
    const on = (days: number): number => {
      const date = new Date(anchor);
      date.setDate(date.getDate() + days);
      return date.setHours(Number(hours), Number(minutes), Number(seconds), 0);
    };
    return on(0) > anchor === (direction === 1) ? on(0) : on(direction);
  }
  const [, day = '', hour = '0', minute = '00', second = '00', fraction = '', zone = ''] = DATE.exec(text) ?? [];
  // Date takes 30 February for a day in March.
  const isRealDay = new Date(day).getUTCDate() === Number(day.slice(-2));
  return isRealDay
    ? Date.parse(`${day}T${hour.padStart(2, '0')}:${minute}:${second}${fraction}${zone.toUpperCase()}`)
    : NaN;
}

function parse(flag: string, text: string, now: number, direction: 1 | -1, anchor = now, after = direction): number {
  const length = tryParseLongDuration(text.trim());
  const time = length === undefined ? readTime(text.trim(), anchor, after) : now + direction * length;
  if (!Number.isNaN(time)) return time;
  const cure = 'write one like 03:00, 2026-01-05, "2026-01-05 03:00", 2026-01-05T03:00:00Z or 8h';
  throw new MusterError('usage', `${flag}: ${JSON.stringify(text)} is not a time; ${cure}`);
}

/** A time of day is the next such after `anchor`, and a duration counts from now. */
export function parseFuture(flag: string, text: string, now: number, anchor = now): number {
  const time = parse(flag, text, now, 1, anchor);
  if (time > now) return time;
  throw new MusterError('usage', `${flag}: ${JSON.stringify(text)} has passed`);
}

function parsePast(flag: string, text: string, now: number): number {
  const time = parse(flag, text, now, -1);
  if (time <= now) return Math.max(0, time);
  throw new MusterError(
    'usage',
    `${flag}: ${JSON.stringify(text)} is in the future, as it is now ${localTime(now)} in ${zoneAt(now)}`,
  );
}

export type IntervalFlags = Readonly<{ since?: string; until?: string }>;

/** A time of day in `--until` is the first such after `--since`. `to` is absent for now. */
export function intervalOf({ since, until }: IntervalFlags, usual: string, now: number): { from: number; to?: number } {
  const end = since === undefined && until !== undefined ? Math.min(now, parse('--until', until, now, -1)) : undefined;
  const from = parsePast('--since', since ?? usual, end ?? now);
  const to = end ?? (until === undefined ? Infinity : parse('--until', until, now, -1, from, 1));
  if (to < from) throw new MusterError('usage', `--until is before --since, which is ${localTime(from)}; swap them`);
  return to >= now ? { from } : { from, to };
}

/** For the gateway. */
export const queryOf = ({ from, to }: ReturnType<typeof intervalOf>): IntervalFlags => ({
  since: formatTime(from),
  until: to === undefined ? undefined : formatTime(to),
});

/** Such as 2026-01-05 03:00:07.250. */
export const localTime = (time: number): string =>
  formatTime(time - new Date(time).getTimezoneOffset() * 60_000)
    .replace('T', ' ')
    .slice(0, -1);

/** Such as Europe/Berlin (UTC+01:00). */
function zoneAt(time: number): string {
  const format = new Intl.DateTimeFormat('en', { timeZoneName: 'longOffset' });
  const offset = format
    .formatToParts(time)
    .find(({ type }) => type === 'timeZoneName')
    ?.value.replace('GMT', 'UTC');
  const { timeZone = 'UTC' } = format.resolvedOptions() as { timeZone?: string };
  return timeZone === 'UTC' ? timeZone : `${timeZone} (${offset ?? ''})`;
}

export const describeInterval = ({ from, to }: ReturnType<typeof intervalOf>): string =>
  `From ${localTime(from).slice(0, -4)} to ${to === undefined ? 'now' : localTime(to).slice(0, -4)}. Times are in ${zoneAt(from)}.`;

/** For the gateway, which measures a duration by its own clock. */
export const sinceOf = (text: string | undefined): string | undefined =>
  text === undefined || tryParseLongDuration(text) !== undefined
    ? text
    : formatTime(parsePast('--since', text, Date.now()));
