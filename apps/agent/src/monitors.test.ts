import { Assignment, Claim } from '@muster/contracts';
import { fakeClock, range } from '@muster/testing';
import { expect, it } from 'vitest';
import { Monitors } from './monitors.ts';
import { thisMoment } from './results-file.ts';

it('starts the first few checks at once, and spreads many over a second', async () => {
  const clock = fakeClock();
  const claims = range(1, 1000).map((i) => Claim.create({ name: `w-${i}` }));
  // The agent refuses this check, so it gives its verdict without any I/O.
  const assignmentOf = ({ name }) =>
    Assignment.create({ name, spec: { checks: [{ name: 'a', exec: { command: ['a'] } }] } });
  let verdicts = 0;
  const monitors = new Monitors(clock, { claims }, { results: new Map(), savedAt: thisMoment() }, () => verdicts++);
  monitors.assign(claims.map((claim) => ({ claim, assignment: assignmentOf(claim) })));
  const counts = [];
  for (const ms of [1, 498, 500]) counts.push(await clock.advance(ms).then(() => verdicts));
  monitors.stop();
  expect(counts).toEqual([20, 500, 1000]);
});
