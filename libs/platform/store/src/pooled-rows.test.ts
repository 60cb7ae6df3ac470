import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { kinds, Workload } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PooledRows } from './pooled-rows.ts';
import { PlainRows } from './rows.ts';

function contentOf(text) {
  const value = Workload.create({ metadata: { annotations: { text } } });
  return { value, data: Workload.encode(value) };
}

const KEYS = ['a', 'b', 'c'];

// Few texts and sequences, so that tables often have the same record, and often another under the same sequence.
const step = fc.record({
  table: fc.nat(2),
  key: fc.constantFrom(...KEYS),
  action: fc.constantFrom('set', 'set', 'set', 'delete', 'renumber', 'clear'),
  text: fc.constantFrom('', 'é😀', 'x'.repeat(20_000)),
  sequence: fc.constantFrom(1, 2, 33),
});

it('gives each table what it alone was given, whatever the others hold and whenever they join', () => {
  const viewOf = (rows) => [
    rows.size,
    [...rows.keys()].sort(),
    KEYS.map((key) => [rows.get(key), rows.sequenceOf(key)]),
  ];
  const property = fc.property(fc.array(step, { minLength: 8, maxLength: 24 }), (steps) => {
    const [owner, tables] = [{}, new Map()];
    for (const { table, key, action, text, sequence } of steps) {
      if (!tables.has(table)) tables.set(table, [new PooledRows(owner, kinds.Workload), new PlainRows()]);
      for (const rows of tables.get(table)) {
        if (action === 'set') rows.set(key, contentOf(text), sequence);
        else rows[action](key, sequence);
      }
      for (const [pooled, plain] of tables.values()) expect(viewOf(pooled)).toEqual(viewOf(plain));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('holds one copy of a record for eight tables, and none once the last has let go', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const [owner, content, count] = [{}, contentOf('x'.repeat(10_000)), 1000];
  const heapInCopies = () => (collect(), process.memoryUsage().heapUsed / (count * content.data.length));
  const tables = Array.from({ length: 8 }, () => new PooledRows(owner, kinds.Workload));
  const before = heapInCopies();
  for (const rows of tables) for (let index = 0; index < count; index++) rows.set(`${index}`, content, index);
  expect(Math.round(heapInCopies() - before)).toBe(1);
  for (const rows of tables) rows.clear();
  expect(heapInCopies() - before).toBeLessThan(0.5);
});
