import { JournalBatch } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { batchOf } from './batch.ts';
import { Tail } from './tail.ts';

const contentOf = (sequence, bytes) => Buffer.alloc(bytes, sequence);

function batch(first, sizes, projected) {
  const records = sizes.map((bytes, index) => contentOf(first + index, bytes));
  const content = { epoch: 'e', first, projected, keys: sizes.map(String), records };
  return batchOf(content, { sequence: first, time: 0, data: JournalBatch.encode(content) });
}

it('gives every record that is not projected, and leaves what it has given as it was', () => {
  const steps = fc.array(fc.tuple(fc.array(fc.integer({ min: 1, max: 40_000 }), { maxLength: 4 }), fc.nat(6)), {
    minLength: 20,
  });
  const holds = (all) => {
    const tail = new Tail();
    const given = [];
    let [last, projected] = [0, 0];
    for (const [sizes, progress] of all) {
      projected = Math.min(last, projected + progress);
      tail.add(batch(last + 1, sizes, projected));
      last += sizes.length;
      const records = tail.records(projected + 1);
      expect(records.map(({ sequence }) => sequence - projected)).toEqual(records.map((_, index) => index + 1));
      expect(records).toHaveLength(last - projected);
      given.push(...records);
    }
    expect(given.filter(({ key, sequence, data }) => !contentOf(sequence, Number(key)).equals(data))).toEqual([]);
  };
  fc.assert(fc.property(steps, holds), { seed: 1, numRuns: 20 });
});

it('forgets what lies before a gap', () => {
  const tail = new Tail();
  for (const first of [1, 5]) tail.add(batch(first, [1, 1], 0));
  expect(tail.records().map(({ sequence }) => sequence)).toEqual([5, 6]);
});
