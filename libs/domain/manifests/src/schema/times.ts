import { DAY, formatDuration, formatTime, HOUR, MINUTE, SECOND, tryParseDuration } from '@muster/contracts/core';
import * as z from 'zod';
import { quote } from '../problems.ts';
import { checkedText } from './building.ts';

const SPOKEN_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(ms|millis(ec(ond)?s?)?)$/, 1],
  [/^(s|sec(ond)?s?)$/, SECOND],
  [/^(m|min(ute)?s?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
];

/** Offers the Go-style form of what people write instead of it, such as `5 minutes` or `1d`. */
function cureForDuration(text: string): string {
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?) ?([a-z]*)$/.exec(text.toLowerCase()) ?? [];
  if (amount !== undefined && unit === '') return `add a unit, as in ${amount}s`;
  const ms = SPOKEN_UNITS.find(([spelling]) => spelling.test(unit))?.[1];
  return ms === undefined ? 'write one like 500ms, 90s or 1h30m' : `write ${formatDuration(Number(amount) * ms)}`;
}

/** Every spelling of a duration gives the same text, so that a change of spelling is no change of the resource. */
export const durationWithin = (shortestMs: number, longestMs: number): z.ZodString =>
  checkedText((text) => {
    const ms = tryParseDuration(text);
    if (ms === undefined) return `${quote(text)} is not a duration; ${cureForDuration(text)}`;
    if (ms < shortestMs) return `${quote(text)} is too short; write at least ${formatDuration(shortestMs)}`;
    return ms > longestMs ? `${quote(text)} is too long; write at most ${formatDuration(longestMs)}` : undefined;
  }).overwrite((text) => {
    const ms = tryParseDuration(text);
    return ms === undefined ? text : formatDuration(ms);
  });

export const duration = durationWithin(0, Infinity).describe('A Go-style duration, such as 90s or 1h30m.');

const notATime = (text: string): string =>
  `${quote(text)} is not a time with a zone; write one like 2026-01-05T10:00:00Z or 2026-01-05T11:00:00+01:00`;

export const time = z.iso
  .datetime({ offset: true, error: ({ input }) => (typeof input === 'string' ? notATime(input) : undefined) })
  .overwrite((text) => (Number.isNaN(Date.parse(text)) ? text : formatTime(Date.parse(text))))
  .describe('An RFC 3339 time. It is stored in UTC.');
