import { expect, it } from 'vitest';
import { DecodeCache } from './decode-cache.ts';

// Each request is an epoch and a sequence, and decodes to its own place in the list.
it.each([
  { name: 'one object for one record', asked: 'a5 a5', want: [0, 0] },
  { name: 'a later record anew', asked: 'a5 a6 a6', want: [0, 1, 1] },
  { name: 'an earlier record to a service that is behind, and keeps the latest', asked: 'a6 a5 a6', want: [0, 1, 0] },
  { name: 'the same sequence of another epoch anew', asked: 'a5 b5 b5', want: [0, 1, 1] },
  { name: 'one object for a lower sequence of a new epoch', asked: 'a5 b1 b1', want: [0, 1, 1] },
])('gives $name', ({ asked, want }) => {
  const cache = new DecodeCache();
  const get = ([epoch, sequence], place) => cache.get('key', { epoch, sequence: Number(sequence) }, () => place);
  expect(asked.split(' ').map(get)).toEqual(want);
});
