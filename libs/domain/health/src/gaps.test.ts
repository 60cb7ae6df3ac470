import { expect, it } from 'vitest';
import { isGap } from './gaps.ts';

const at = (uid, revision, state = 'healthy') => ({ uid, revision, state });

it.each([
  { name: 'a first event', previous: undefined, event: at('a', 1), want: false },
  { name: 'a later event with nothing before it', previous: undefined, event: at('a', 2), want: true },
  { name: 'the next revision', previous: at('a', 4), event: at('a', 5), want: false },
  { name: 'a skipped revision', previous: at('a', 4), event: at('a', 6), want: true },
  { name: 'a successor after the removal', previous: at('a', 4, 'removed'), event: at('b', 1), want: false },
  { name: 'a successor without the removal', previous: at('a', 4), event: at('b', 1), want: true },
  { name: 'a successor without its start', previous: at('a', 4, 'removed'), event: at('b', 5), want: true },
])('$name is a gap: $want', ({ previous, event, want }) => {
  expect(isGap(previous, event)).toBe(want);
});
