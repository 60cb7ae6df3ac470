import { fakeClock } from '@muster/testing';
import { expect, it } from 'vitest';
import { afterRunningFor } from './timeout.ts';

it.each([
  { name: 'on time without a stall', stalls: {}, want: 1000 },
  { name: 'late after a stall across the deadline', stalls: { 950: 100 }, want: 1200 },
  { name: 'late after a stall that ends just ahead of the deadline', stalls: { 0: 950 }, want: 2050 },
  { name: 'in the end, though the process is always behind', stalls: {}, always: 10, want: 30 * 1100 },
])('a timeout of a second rings $name', async ({ stalls, always = 0, want }) => {
  const clock = fakeClock();
  let lost = 0;
  let rangAt;
  const monotonic = () => clock.monotonic() + lost;
  afterRunningFor({ ...clock, monotonic }, 1000, () => (rangAt = monotonic()));
  for (let ms = 0; rangAt === undefined; ms += 10) {
    lost += stalls[ms] ?? always * 10;
    await clock.advance(10);
  }
  expect(rangAt).toBe(want);
});
