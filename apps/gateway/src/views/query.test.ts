import { Emitter } from '@muster/platform/runtime';
import { testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { Query } from './query.ts';

/** Reading a record takes longer than a slice lasts. */
function slowQuery(records) {
  const store = { bus: { context: testContext() }, changes: new Emitter(), loaded: true };
  const itemOf = (record) => {
    for (const end = performance.now() + 11; performance.now() < end;);
    return record.isWanted ? record.name : undefined;
  };
  return { store, query: new Query(store, records, records.keys(), itemOf, (a, b) => a.localeCompare(b)) };
}

const recordsOf = (...names) => new Map(names.map((name) => [name, { name, isWanted: name !== 'other' }]));

it('lets changes pass while it reads, and leaves out what has gone by then', async () => {
  const records = recordsOf('c', 'other', 'b', 'a');
  const reading = slowQuery(records).query.inSlices();
  records.delete('b');
  expect(await reading).toEqual(['a', 'c']);
});

it('gives no part of a list if the store is read anew meanwhile', async () => {
  const records = recordsOf('a', 'b');
  const { store, query } = slowQuery(records);
  const reading = query.inSlices();
  store.loaded = false;
  records.clear();
  store.changes.emit();
  await expect(reading).rejects.toThrow('try again');
});
