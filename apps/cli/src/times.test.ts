import { expect, it } from 'vitest';
import { asText, csvLine } from './output/csv.ts';
import { intervalOf, parseFuture } from './times.ts';

const local = (day, hour = 0, minute = 0) => new Date(2030, 0, day, hour, minute).getTime();
const now = local(20, 9);

it.each([
  [{}, { from: local(19, 9) }],
  [{ since: '03:00' }, { from: local(20, 3) }],
  [{ since: '3:05' }, { from: local(20, 3, 5) }],
  [{ since: '23:00' }, { from: local(19, 23) }],
  [{ since: '2030-01-05' }, { from: local(5) }],
  [{ since: ' 2030-01-05 03:00 ' }, { from: local(5, 3) }],
  [{ since: '2030-01-05t03:00z' }, { from: Date.UTC(2030, 0, 5, 3) }],
  [{ since: '8h' }, { from: local(20, 1) }],
  [{ since: '1w2d' }, { from: local(11, 9) }],
  [
    { since: '23:00', until: '06:00' },
    { from: local(19, 23), to: local(20, 6) },
  ],
  [
    { since: '2030-01-05 23:00', until: '06:00' },
    { from: local(5, 23), to: local(6, 6) },
  ],
  [{ since: '08:00', until: '10:00' }, { from: local(20, 8) }],
  [{ until: '06:00' }, { from: local(19, 6), to: local(20, 6) }],
])('reads %j', (flags, interval) => {
  expect(intervalOf(flags, '24h', now)).toEqual(interval);
});

it.each([
  [{ since: 'yesterday' }, '--since: "yesterday" is not a time; write one like 03:00'],
  [{ since: '05/01/2030' }, 'is not a time'],
  [{ since: '2029-02-29' }, 'is not a time'],
  [{ since: '8' }, 'is not a time'],
  [{ since: '2030-01-21' }, 'is in the future'],
  [{ since: '1h', until: '2h' }, '--until is before --since'],
])('refuses %j', (flags, message) => {
  expect(() => intervalOf(flags, '24h', now)).toThrow(message);
});

it.each([
  ['02:00', local(21, 2)],
  ['10:00', local(20, 10)],
  ['8h', local(20, 17)],
])('starts at %s', (text, time) => {
  expect(parseFuture('--at', text, now)).toBe(time);
});

it('keeps names as text in CSV', () => {
  const names = ['web', '1e5', '007', 'mar-1', 'true', '=a,"b"'].map(asText);
  expect(csvLine([...names, -1.5, undefined])).toBe(`web,'1e5,'007,'mar-1,'true,"'=a,""b""",-1.5,`);
});
