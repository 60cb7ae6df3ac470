import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatDuration, formatTime, HOUR, parseDuration, parseSince, tryParseDuration } from './durations.ts';

it.each([
  ['0', 0],
  ['0s', 0],
  ['500ms', 500],
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['30m1h', 5_400_000],
  ['1.5h', 5_400_000],
  ['.5s', 500],
  ['1.s', 1000],
  ['1m1ms', 60_001],
  ['2000us', 2],
  ['2000\u00b5s', 2],
  ['2000\u03bcs', 2],
  ['2000000ns', 2],
  ['2562047h', 2_562_047 * HOUR],
])('%s is %d ms', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

it.each(['', '5', 's', '.s', '-1s', '1d', '1S', '5 minutes', ' 1s', '1s ', '1h 30m', '1h30', '1e3s', '2562048h'])(
  '%j is no duration',
  (text) => {
    expect(tryParseDuration(text)).toBeUndefined();
    expect(() => parseDuration(text)).toThrow(
      expect.objectContaining({ code: 'invalid', message: expect.stringContaining(JSON.stringify(text)) }),
    );
  },
);

it.each([
  [0, '0s'],
  [0.4, '0s'],
  [999, '999ms'],
  [999.5, '1s'],
  [1001, '1.001s'],
  [60_000, '1m'],
  [90_000, '1m30s'],
  [3_600_500, '1h0.5s'],
  [48 * HOUR, '48h'],
])('%d ms is written %s', (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

const anyMs = fc.oneof(fc.nat(5000), fc.integer({ min: 0, max: 1e11 }));

it('reads back what it writes', () => {
  fc.assert(
    fc.property(anyMs, (ms) => Math.round(parseDuration(formatDuration(ms))) === ms),
    { seed: 1, numRuns: 1000 },
  );
});

it('adds up durations that are written together', () => {
  fc.assert(
    fc.property(anyMs, anyMs, (a, b) => Math.round(parseDuration(formatDuration(a) + formatDuration(b))) === a + b),
    { seed: 1, numRuns: 1000 },
  );
});

it('reads any text to a finite time or to nothing', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'019.-+ehmsnu ') }), (text) => {
      const ms = tryParseDuration(text);
      return ms === undefined || (Number.isFinite(ms) && ms >= 0);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it('writes a time in UTC, to the millisecond', () => {
  expect(formatTime(Date.parse('2026-01-05T11:00:00.12+01:00'))).toBe('2026-01-05T10:00:00.120Z');
});

const NOON = Date.parse('2026-01-05T12:00:00Z');

it.each([
  { text: '1h30m', want: Date.parse('2026-01-05T10:30:00Z') },
  { text: '2026-01-05T11:00:00.5+01:00', want: Date.parse('2026-01-05T10:00:00.500Z') },
  { text: '2026-01-05T12:05:00Z', want: NOON },
  { text: '1000000h', want: 0 },
])('reads since $text', ({ text, want }) => {
  expect(parseSince(text, NOON)).toBe(want);
});

it('refuses a since that is further ahead than a clock may be', () => {
  expect(() => parseSince('2026-01-05T12:05:01Z', NOON)).toThrow('is in the future');
});

it.each(['', '5', 'yesterday', '2026-01-05', '2026-01-05T10:00:00', '2026-02-30T10:00:00Z'])(
  'refuses since %j',
  (text) => {
    expect(() => parseSince(text, NOON)).toThrow('neither a duration nor a time');
  },
);

it('reads a past moment alike as a time in any zone and as a duration', () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 1e12 }), fc.integer({ min: -9, max: 9 }), (ago, zone) => {
      const local = formatTime(NOON - ago + zone * HOUR).replace('Z', `${zone < 0 ? '-' : '+'}0${Math.abs(zone)}:00`);
      expect(parseSince(local, NOON)).toBe(NOON - ago);
      expect(parseSince(formatDuration(ago), NOON)).toBeCloseTo(NOON - ago, 1);
    }),
    { seed: 1 },
  );
});
