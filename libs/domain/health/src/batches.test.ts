import { SubscriptionProgress } from '@muster/contracts';
import { expect, it } from 'vitest';
import { applyVerdict, nextBatch, reclaim } from './batches.ts';

const EVENTS = [10, 20, 30, 40];
const pull = (progress) =>
  nextBatch(
    reclaim(progress),
    EVENTS.filter((sequence) => sequence > progress.done),
    1,
  );

/** A step is `pull`, or a verdict and the sequence of an event in the latest batch. */
const after = (steps) =>
  steps.split(', ').reduce((progress, step) => {
    const [verdict, sequence] = step.split(' ');
    if (verdict === 'pull') return pull(progress);
    return applyVerdict(progress, { batch: progress.batch, sequence: Number(sequence) }, verdict);
  }, SubscriptionProgress.create());

it.each([
  { steps: 'pull', first: 10, last: 40, attempt: 1 },
  { steps: 'pull, pull', first: 10, last: 10, attempt: 2 },
  { steps: 'pull, pull, release 10, pull', first: 10, last: 10, attempt: 3 },
  { steps: 'pull, pull, pull, ack 10, pull', first: 20, last: 20, attempt: 2 },
  { steps: 'pull, ack 20, pull', first: 30, last: 30, attempt: 2 },
  { steps: 'pull, ack 20, ack 10, extend 40, pull', first: 30, last: 30, attempt: 2 },
  { steps: 'pull, release 40, pull', first: 10, last: 10, attempt: 2 },
  { steps: 'pull, ack 10, release 20, pull', first: 20, last: 20, attempt: 2 },
  { steps: 'pull, ack 10, release 20, pull, ack 20, pull', first: 30, last: 40, attempt: 1 },
  { steps: 'pull, ack 10, release 10, pull', first: 20, last: 40, attempt: 1 },
])('after $steps, events $first to $last are out at attempt $attempt', ({ steps, ...batch }) => {
  expect(after(steps)).toMatchObject({ isOut: true, ...batch });
});

it.each([
  { name: 'of a batch that is done', steps: 'pull, ack 40', batch: 1, sequence: 40 },
  { name: 'of a batch that was released', steps: 'pull, release 10', batch: 1, sequence: 10 },
  { name: 'of a batch that was given out again', steps: 'pull, pull', batch: 1, sequence: 10 },
  { name: 'for an event before its batch', steps: 'pull', batch: 1, sequence: 9 },
  { name: 'for an event after its batch', steps: 'pull', batch: 1, sequence: 41 },
])('a receipt $name counts for nothing', ({ steps, batch, sequence }) => {
  for (const verdict of ['ack', 'extend', 'release'])
    expect(applyVerdict(after(steps), { batch, sequence }, verdict)).toBeUndefined();
});
