import { Workload } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PackedRows, PlainRows } from './rows.ts';

const step = fc.record({
  key: fc.constantFrom('a', 'b', 'c'),
  action: fc.constantFrom('set', 'set', 'delete', 'renumber', 'crowd', 'clear'),
  text: fc.string({ unit: 'grapheme' }),
});

it('packed rows hold what plain ones do, also after many others have been read', () => {
  const contentOf = (text) => {
    const value = Workload.create({ metadata: { annotations: { text } } });
    return { value, data: Workload.encode(value) };
  };
  const other = contentOf('');
  const property = fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
    const [packed, plain] = [new PackedRows(Workload), new PlainRows()];
    for (const [sequence, { key, action, text }] of steps.entries()) {
      for (const rows of [packed, plain]) {
        if (action === 'set') rows.set(key, contentOf(text), sequence);
        else if (action === 'crowd') for (let index = 0; index < 1100; index++) rows.set(`${index}`, other, 0);
        else rows[action](key, sequence);
      }
      const viewOf = (rows) => ['a', 'b', 'c'].map((each) => [rows.get(each), rows.sequenceOf(each), rows.size]);
      expect(viewOf(packed)).toEqual(viewOf(plain));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
