import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readQuery } from './query.ts';

const HEADER = Buffer.from([0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const [A, Z, DOT] = Buffer.from('AZ.');

it('reads back a name of any bytes if DNS can carry it, and folds only ASCII', () => {
  const label = fc.oneof(fc.uint8Array({ minLength: 1 }), fc.uint8Array({ minLength: 59, maxLength: 64 }));
  const fold = (byte) => (byte === DOT ? 0x2024 : byte + (byte >= A && byte <= Z ? 32 : 0));
  fc.assert(
    fc.property(fc.array(label, { maxLength: 8 }), (labels) => {
      const name = [...labels.flatMap((bytes) => [bytes.length, ...bytes]), 0];
      const query = readQuery(Buffer.from([...HEADER, ...name, 0, 33, 0, 1]));
      if (name.length > 255 || labels.some(({ length }) => length > 63)) expect(query).toBeUndefined();
      else {
        const want = labels.map((bytes) => String.fromCharCode(...Array.from(bytes, fold)));
        expect(query).toEqual({ labels: want, type: 33, class: 1, end: HEADER.length + name.length + 4 });
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
