import fc from 'fast-check';
import { isDeepStrictEqual } from 'node:util';
import { expect, it } from 'vitest';
import { isSame } from './equality.ts';

it.each([
  ['equal nested values', { a: [{ b: 1 }] }, { a: [{ b: 1 }] }, true],
  ['keys in another order', { a: 1, b: 2 }, { b: 2, a: 1 }, true],
  ['an undefined field and an absent one', { a: undefined }, {}, true],
  ['an empty text and an absent field', { a: '' }, {}, false],
  ['a zero and an undefined field', { a: 0 }, { a: undefined }, false],
  ['an empty message and an undefined one', { a: {} }, { a: undefined }, false],
  ['a number and its text', { a: 1 }, { a: '1' }, false],
  ['items in another order', [1, 2], [2, 1], false],
  ['a list and its start', [1, 2], [1], false],
  ['a difference deep inside', { a: [{ b: 1 }] }, { a: [{ b: 2 }] }, false],
  ['a key named like a method', { constructor: 'a' }, {}, false],
])('compares %s', (_name, a, b, same) => {
  expect([isSame(a, b), isSame(b, a)]).toEqual([same, same]);
});

it("agrees with Node's deep equality on messages of one type", () => {
  const map = fc.dictionary(fc.constantFrom('a', 'toString'), fc.constantFrom('', 'x'), { noNullPrototype: true });
  const message = fc.record({ items: fc.array(map, { maxLength: 1 }), flag: fc.boolean() }, { noNullPrototype: true });
  fc.assert(
    fc.property(message, message, (a, b) => isSame(a, structuredClone(a)) && isSame(a, b) === isDeepStrictEqual(a, b)),
    { seed: 1, numRuns: 2000 },
  );
});
