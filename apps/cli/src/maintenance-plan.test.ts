import fc from 'fast-check';
import { expect, it } from 'vitest';
import { endOf, planMaintenances } from './maintenance-plan.ts';

it.each([
  { name: 'nothing for no selection', workloads: [], flags: { name: 'x' }, want: [] },
  { name: 'one for each workload', workloads: ['a', 'b', 'a'], flags: {}, want: ['a', 'b'] },
  { name: 'one for all with a name', workloads: ['a', 'b'], flags: { name: 'both' }, want: ['both'] },
  { name: 'a name for a service', workloads: [], flags: { service: 'web' }, want: ['service-web'] },
  { name: 'a name for all that is given', workloads: ['a'], flags: { agent: 'vm-1' }, want: ['a-agent-vm-1'] },
])('plans $name', ({ workloads, flags, want }) => {
  expect(planMaintenances(workloads, flags).map(({ name }) => name)).toEqual(want);
});

it('gives two selectors the same name only if they say the same', () => {
  const nameOf = (selector: string) => planMaintenances([], { selector })[0].name;
  expect(nameOf('rack = r7')).toBe(nameOf('rack=r7'));
  expect(nameOf('rack=r7,app=web')).toBe(nameOf('app=web,rack=r7'));
  expect(nameOf('rack!=r7')).not.toBe(nameOf('rack=r7'));
});

const local = (day: number, hour: number, minute = 0) => new Date(2030, 0, day, hour, minute).getTime();
const now = local(5, 12);

it.each([
  { name: 'in an hour by default', flags: {}, want: local(5, 13) },
  { name: 'after a duration', flags: { for: '90m' }, want: local(5, 13, 30) },
  { name: 'later today', flags: { until: '18:30' }, want: local(5, 18, 30) },
  { name: 'tomorrow, if that time of day has come', flags: { until: '12:00' }, want: local(6, 12) },
  { name: 'at a local date and time', flags: { until: '2030-01-07 08:00' }, want: local(7, 8) },
  { name: 'at a time with a zone', flags: { until: '2030-01-09T10:00:00+01:00' }, want: Date.UTC(2030, 0, 9, 9) },
])('a maintenance ends $name', ({ flags, want }) => {
  expect(endOf(flags, now)).toBe(want);
});

it.each([
  { flags: { for: '0s' }, want: 'above zero' },
  { flags: { until: '2029-01-01T00:00:00Z' }, want: 'has passed' },
  { flags: { until: '2030-02-30T00:00:00Z' }, want: 'is not a time' },
  { flags: { until: '25:00' }, want: 'is not a time' },
  { flags: { until: 'May 2031' }, want: 'is not a time' },
  { flags: { until: '' }, want: 'is not a time' },
])('refuses $flags', ({ flags, want }) => {
  expect(() => endOf(flags, now)).toThrow(want);
});

it('ends at any later time that is written in full, and within about a day at any time of day', () => {
  const moment = fc.integer({ min: 1, max: 4e12 });
  fc.assert(
    fc.property(moment, moment, (now, later) => {
      const until = new Date(now + later).toISOString();
      expect([endOf({ until }, now), endOf({ until: until.replace('T', ' ') }, now)]).toEqual([
        now + later,
        now + later,
      ]);
      const wait = endOf({ until: until.slice(11, 16) }, now) - now;
      // A day on which the clocks go back has 25 hours.
      expect(wait > 0 && wait <= 25 * 3_600_000).toBe(true);
    }),
    { seed: 1 },
  );
});
