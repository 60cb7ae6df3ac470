import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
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

/** Prints how many copies of the records the heap has gained: while the tables hold them, and afterwards. */
const MEASURE = `
import { PooledRows } from './libs/platform/store/src/pooled-rows.ts';
const [owner, data, count] = [{}, Buffer.alloc(10_000), 1000];
const copies = () => (gc(), process.memoryUsage().heapUsed / (count * data.length));
const tables = Array.from({ length: 8 }, () => new PooledRows(owner, { prefix: '' }));
const before = copies();
for (const rows of tables) for (let index = 0; index < count; index++) rows.set(String(index), { data }, index);
const held = copies() - before;
for (const rows of tables) rows.clear();
console.log([held, copies() - before].map(Math.round).join());
`;

it('holds one copy of a record for eight tables, and none once the last has let go', async () => {
  // In a process of its own, where nothing else comes and goes on the heap.
  const flags = ['--expose-gc', '--import', 'tsx', '--input-type', 'module', '--eval', MEASURE];
  expect((await promisify(execFile)(process.execPath, flags)).stdout).toBe('1,0\n');
});
