import { expect, it } from 'vitest';
import { simulateDay } from './simulated-day.ts';

it.each([1, 2])('takes each dead host of 100 out within a second, and no live one, with seed %i', (seed) => {
  const { seconds, falseAlarms } = simulateDay(seed, 100);
  expect({ deaths: seconds.length, late: seconds.filter((each) => each > 1), falseAlarms }).toEqual({
    deaths: 10,
    late: [],
    falseAlarms: 0,
  });
});
