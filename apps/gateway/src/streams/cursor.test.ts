import { TOMBSTONE_RETENTION_MS } from '@muster/platform/store';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatCursor, NO_CURSOR, readCursor } from './cursor.ts';

const epoch = fc.stringMatching(/^[\w-]{1,22}$/);
const cursor = fc.record(
  { epoch, sequence: fc.integer({ min: 0, max: 1e15 - 1 }), issuedAt: fc.integer({ min: 0, max: 1e14 }) },
  { noNullPrototype: true },
);
const seeded = { seed: 1, numRuns: 500 };

it('reads back what it writes, until removals may have been forgotten', () => {
  fc.assert(
    fc.property(cursor, (given) => {
      const readAfter = (ms) => readCursor(formatCursor(given), given.epoch, given.issuedAt + ms);
      expect(readAfter(TOMBSTONE_RETENTION_MS - 1)).toEqual(given);
      expect(readAfter(TOMBSTONE_RETENTION_MS)).toBeUndefined();
    }),
    seeded,
  );
});

it('reads no cursor of another epoch, even one that starts alike', () => {
  fc.assert(
    fc.property(cursor, epoch, (given, more) => {
      expect(readCursor(formatCursor(given), given.epoch + more, given.issuedAt)).toBeUndefined();
      expect(readCursor(formatCursor({ ...given, epoch: given.epoch + more }), given.epoch, 0)).toBeUndefined();
    }),
    seeded,
  );
});

it('reads any text to a place in the stream, or to nothing', () => {
  const nearly = fc
    .string({ unit: fc.constantFrom(...'019z-. \n', '9'.repeat(16)), maxLength: 5 })
    .map((rest) => `e-${rest}`);
  fc.assert(
    fc.property(fc.oneof(nearly, fc.string({ unit: 'binary' })), (text) => {
      const { sequence = 0, issuedAt = 0 } = readCursor(text, 'e', 0) ?? {};
      return [sequence, issuedAt].every((number) => Number.isSafeInteger(number) && number >= 0);
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(readCursor(NO_CURSOR, NO_CURSOR, 0)).toBeUndefined();
});
