import { testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { systemClock } from './clock.ts';
import { RateLimiter } from './rate-limiter.ts';

/** Each step is a time, a sender, a cost, and whether it passes. */
it.each([
  {
    name: 'passes a burst and no more',
    steps: [
      [0, 'a', 4, true],
      [0, 'a', 1, true],
      [0, 'a', 1, false],
    ],
  },
  {
    name: 'keeps senders apart',
    steps: [
      [0, 'a', 5, true],
      [0, 'b', 5, true],
      [0, 'a', 1, false],
    ],
  },
  {
    name: 'makes a high cost wait afterwards',
    steps: [
      [0, 'a', 25, true],
      [2000, 'a', 1, false],
      [2001, 'a', 1, true],
    ],
  },
  {
    name: 'charges nothing for a refusal',
    steps: [
      [0, 'a', 5, true],
      [0, 'a', 99, false],
      [1, 'a', 1, true],
    ],
  },
  {
    name: 'saves up no more than a burst',
    steps: [
      [0, 'a', 1, true],
      [9000, 'a', 5, true],
      [9000, 'a', 1, false],
    ],
  },
])('an allowance $name', ({ steps }) => {
  let now = 0;
  const limiter = new RateLimiter(testContext().scope.child({ ...systemClock, monotonic: () => now }), {
    perSecond: 10,
    burst: 5,
  });
  for (const [time, sender, cost, passes] of steps) {
    now = time;
    expect(limiter.take(sender, cost)).toBe(passes);
  }
});
