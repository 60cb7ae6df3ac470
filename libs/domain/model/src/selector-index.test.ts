import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesSelector, parseSelector, SelectorIndex, TraitIndex } from './index.ts';

const [key, value] = [fc.constantFrom('a', 'b', 'c'), fc.constantFrom('', 'x', 'y')];
const labels = fc.dictionary(key, value, { maxKeys: 2 });
const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist', 'Other');
const matchExpressions = fc.array(fc.record({ key, operator, values: fc.array(value) }), { maxLength: 2 });
const selection = fc.record({
  selector: fc.record({ matchLabels: labels, matchExpressions }),
  fields: fc.record({ a: fc.constantFrom('x', 'y'), service: fc.subarray(['web', 'db']) }),
});
const thing = fc.record({
  labels,
  fields: fc.record({ a: fc.constantFrom('x', 'y'), service: fc.constantFrom('', 'web', 'db') }),
});

const matches = ({ selector, fields: { a, service } }, { labels, fields }) =>
  matchesSelector(selector, labels) && a === fields.a && (service.length === 0 || service.includes(fields.service));
const keysOf = (list, keep) => new Set(list.flatMap((item, i) => (keep(item) ? [`${i}`] : [])));

it('both indexes find what trying every pair finds, after edits and removals', () => {
  const property = fc.property(fc.array(selection), fc.array(thing), (selections, things) => {
    const [selectors, traits] = [new SelectorIndex(), new TraitIndex((each) => each)];
    for (const [i, each] of selections.entries()) {
      for (const name of [`${i}`, 'gone']) selectors.set(name, selections[0], {});
      selectors.set(`${i}`, each);
      selectors.delete('gone');
    }
    for (const [i, each] of things.entries()) {
      for (const name of [`${i}`, 'gone']) traits.move(name, undefined, things[0]);
      traits.move(`${i}`, things[0], each);
      traits.move('gone', things[0], undefined);
    }
    for (const each of things) expect(selectors.matching(each)).toEqual(keysOf(selections, (s) => matches(s, each)));
    for (const each of selections) expect(traits.selected(each)).toEqual(keysOf(things, (t) => matches(each, t)));
  });
  fc.assert(property, { seed: 1 });
});

it.each(['env=prod,rack=rN', 'env in (prod,test),rack in (rN,other-N)', 'env,only-N', 'env!=test,rack=rN'])(
  'tries a few pairs for each of many selectors like %s',
  (text) => {
    const [selectors, traits] = [new SelectorIndex(), new TraitIndex((each) => each)];
    const fields = { namespace: 'default' };
    const all = Array.from({ length: 300 }, (_, i) => ({
      thing: { labels: { env: 'prod', rack: `r${i}`, [`only-${i}`]: '' }, fields },
      selection: { selector: parseSelector(text.replaceAll('N', `${i}`)), fields },
    }));
    for (const [i, { thing, selection }] of all.entries()) {
      selectors.set(`${i}`, selection);
      traits.move(`${i}`, undefined, thing);
    }
    const found = all.map(({ thing, selection }) => [...selectors.matching(thing), ...traits.selected(selection)]);
    expect(found).toEqual(all.map((_, i) => [`${i}`, `${i}`]));
    expect(selectors.tried + traits.tried).toBeLessThanOrEqual(4 * all.length);
  },
);
