import { MemberRollSpec } from '@muster/contracts';
import { SelectorIndex } from '@muster/domain/model';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { changedBetween, matchesPattern, selectionsOf, traitsOfNamespace, wants } from './wanted.ts';

function isFoundBy(selections, name) {
  const index = new SelectorIndex();
  index.set('roll', ...selections);
  return index.matching(traitsOfNamespace(name, {})).size > 0;
}

const expression = (key, operator, values = []) => ({
  memberSelectors: [{ matchExpressions: [{ key, operator, values }] }],
});

it.each([
  ['nothing, if it is empty', {}, 'shop', false],
  ['a name on its list', { members: ['shop'] }, 'shop', true],
  ['everything, with *', { members: ['*'] }, 'shop', true],
  ['everything, with an empty selector', { memberSelectors: [{}] }, 'shop', true],
  ['a match of a pattern', { members: ['team-*'] }, 'team-a', true],
  ['no near match of a pattern', { members: ['team-*'] }, 'my-team-a', false],
  [
    'a match of any one selector',
    { memberSelectors: [{ matchLabels: { a: 'x' } }, { matchLabels: { a: 'b' } }] },
    'shop',
    true,
  ],
  ['no match of half a selector', { memberSelectors: [{ matchLabels: { a: 'b', c: 'd' } }] }, 'shop', false],
  ["a match of Kubernetes' name label", expression('kubernetes.io/metadata.name', 'In', ['shop']), 'shop', true],
  ['no missing label for an empty value', { memberSelectors: [{ matchLabels: { c: '' } }] }, 'shop', false],
  ['no missing label for an empty value in a set', expression('c', 'In', ['']), 'shop', false],
  ['nothing for an unknown operator', expression('a', 'Like', ['b']), 'shop', false],
  ['no exclusion, though listed', { members: ['shop'], exclude: ['sh*'] }, 'shop', false],
  ['a system namespace by name', { members: ['kube-system'] }, 'kube-system', true],
  ...['kube', 'kube-system', 'openshift', 'openshift-dns', 'ibm-x', 'muster-system'].flatMap((name) => [
    [`no ${name} by *`, { members: ['*'] }, name, false],
    [`no ${name} by a selector`, { memberSelectors: [{}] }, name, false],
  ]),
])('a roll wants %s', (_title, spec, name, wanted) => {
  expect(wants(MemberRollSpec.create(spec), name, { a: 'b' })).toBe(wanted);
});

const textOf = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });

it('matches a pattern as a regular expression would', () => {
  const property = fc.property(textOf('a', 'b', '*'), textOf('a', 'b'), (pattern, name) => {
    expect(matchesPattern(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

it('names every namespace on which an edit of a roll has an effect', () => {
  const spec = fc
    .record({ members: fc.subarray(['a', 'b', 'c', 'a*']), exclude: fc.subarray(['b'], { maxLength: 1 }) })
    .map((draft) => MemberRollSpec.create(draft));
  const property = fc.property(spec, spec, fc.constantFrom('a', 'ab', 'b', 'c'), (before, after, name) => {
    fc.pre(wants(before, name, {}) !== wants(after, name, {}));
    const { names, selections } = changedBetween(before, after);
    expect(names.includes(name) || isFoundBy(selections, name)).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

it.each([
  ['a name', (i) => ({ members: [`team-${i}-shop`] })],
  ['a pattern', (i) => ({ members: [`team-${i}-*`] })],
  ['a selector', (i) => ({ memberSelectors: [{ matchLabels: { env: 'prod', team: `${i}` } }] })],
])('of many rolls that each have %s, a namespace is tried against few', (_name, specOf) => {
  const index = new SelectorIndex();
  for (let i = 0; i < 200; i++) index.set(i, ...selectionsOf(MemberRollSpec.create(specOf(i))));
  expect([...index.matching(traitsOfNamespace('team-7-shop', { env: 'prod', team: '7' }))]).toEqual([7]);
  expect(index.tried).toBeLessThan(3);
});
