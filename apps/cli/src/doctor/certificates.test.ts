import { DAY } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { evaluateExpiry } from './certificates.ts';

const NOW = Date.parse('2030-01-01T00:00:00Z');

it.each([
  { days: [], want: [] },
  { days: [400, 31], want: ['ok: none expires before 2030-02-01'] },
  { days: [400, 30], want: ['warning: that of server 1 expires on 2030-01-31'] },
  { days: [0, 5], want: ['failing: that of server 0 expired on 2030-01-01'] },
])('judges certificates with $days days left by the first to expire', ({ days, want }) => {
  const expiries = days.map((left, index) => ({ server: `server ${index}`, at: NOW + left * DAY }));
  expect(evaluateExpiry(expiries, NOW).map(({ status, message }) => `${status}: ${message}`)).toEqual(want);
});
