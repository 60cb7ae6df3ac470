import { DAY, HOUR, MINUTE } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { cleanupWaitOf } from './cleanup.ts';

it.each([
  { name: 'the default', facts: {}, want: DAY },
  { name: 'its own time, less what has passed', facts: { ownMs: 5000, listenedMs: 2000 }, want: 3000 },
  { name: 'what an earlier leader left', facts: { earlierMs: 23 * HOUR }, want: HOUR },
  { name: 'a minute after a long outage', facts: { earlierMs: 2 * DAY }, want: MINUTE },
  { name: 'all of a short time after a takeover', facts: { ownMs: 5000, earlierMs: HOUR }, want: 5000 },
  { name: '10 s if another agent wants its name', facts: { isWanted: true }, want: 10_000 },
  { name: 'its own time although another wants its name', facts: { isWanted: true, ownMs: HOUR }, want: HOUR },
  { name: "a day after its policy's timeout", facts: { ownMs: 5000, policyTimeoutMs: HOUR }, want: DAY + HOUR },
  { name: 'its own time if that outlasts its policy', facts: { ownMs: 2 * DAY, policyTimeoutMs: 0 }, want: 2 * DAY },
])('a lost workload waits for $name', ({ facts, want }) => {
  expect(cleanupWaitOf({ defaultMs: DAY, isWanted: false, listenedMs: 0, earlierMs: 0, ...facts })).toBe(want);
});
