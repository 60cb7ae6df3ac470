import { Selector } from '@muster/contracts';
import { hasCode } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatSelector, matchesSelector, parseSelector } from './selectors.ts';

it.each([
  ['', true],
  ['app=web', true],
  ['app == web', true],
  ['app=db', false],
  ['app!=db', true],
  ['app!=web', false],
  ['tier!=db', true],
  ['zone in (a, b)', true],
  ['zone in(b,c)', false],
  ['tier in (a)', false],
  ['zone notin (a,b)', false],
  ['tier notin (a,b)', true],
  ['canary', true],
  ['canary=', true],
  ['tier=', false],
  ['!canary', false],
  ['!tier', true],
  ['constructor', false],
  ['app=web, zone in (a,b), !tier', true],
  ['app=web,zone=b', false],
  ['app=db,app=web', false],
])('%j matches a web canary in zone a: %s', (text, matches) => {
  expect(matchesSelector(parseSelector(text), { app: 'web', zone: 'a', canary: '' })).toBe(matches);
});

it('matches nothing with an operator that it does not know', () => {
  const selector = Selector.create({ matchExpressions: [{ key: 'a', operator: 'Gt', values: ['1'] }] });
  expect(matchesSelector(selector, { a: '2' })).toBe(false);
});

it.each([
  '=web',
  'a=b=c',
  'a b',
  'a,',
  ',a',
  '!',
  '!a=b',
  'a in ()',
  'a in (b',
  'a in b',
  'a>1',
  'a=b c',
  '__proto__=a',
])('%j is no selector', (text) => {
  expect(() => parseSelector(text)).toThrow(expect.objectContaining({ code: 'invalid' }));
});

it('writes a selector as kubectl takes it', () => {
  const text = 'app=web,tier!=db,zone in (a,b),rack notin (1,2),canary,!legacy';
  expect(formatSelector(parseSelector(text))).toBe(text);
});

const key = fc.constantFrom('a', 'in', 'example.com/b', 'constructor');
const value = fc.constantFrom('', 'x', 'notin');
const labels = fc.dictionary(key, value);
const requirement = fc.oneof(
  fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values: fc.array(value, { minLength: 1, maxLength: 3 }) }),
  fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist'), values: fc.constant([]) }),
);
const selector = fc.record({
  matchLabels: fc.dictionary(key, value, { maxKeys: 1 }),
  matchExpressions: fc.array(requirement, { maxLength: 3 }),
});

it('reads back a selector that matches the same labels', () => {
  fc.assert(
    fc.property(
      selector,
      labels,
      (s, l) => matchesSelector(parseSelector(formatSelector(s)), l) === matchesSelector(s, l),
    ),
    { seed: 1, numRuns: 2000 },
  );
});

it('matches with each operator exactly what its opposite does not', () => {
  const opposites = { In: 'NotIn', NotIn: 'In', Exists: 'DoesNotExist', DoesNotExist: 'Exists' };
  const meets = (r, l) => matchesSelector(Selector.create({ matchExpressions: [r] }), l);
  fc.assert(
    fc.property(requirement, labels, (r, l) => meets(r, l) !== meets({ ...r, operator: opposites[r.operator] }, l)),
    { seed: 1, numRuns: 500 },
  );
});

it('reads any text to a selector that it can write, or refuses it as invalid', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'ab=!,() ', ' in ', ' notin ') }), (text) => {
      let parsed;
      try {
        parsed = parseSelector(text);
      } catch (error) {
        return hasCode(error, 'invalid');
      }
      return formatSelector(parseSelector(formatSelector(parsed))) === formatSelector(parsed);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it('reads the same selector whatever the white space between its words', () => {
  const spaces = fc.infiniteStream(fc.constantFrom('', ' ', '\t', '\n', ' \r\n '));
  fc.assert(
    fc.property(selector, spaces, (s, space) => {
      const text = formatSelector(s);
      const spaced = text.replace(/!=|[=!,() ]/g, (mark) => `${space.next().value}${mark}${space.next().value}`);
      expect(parseSelector(spaced)).toEqual(parseSelector(text));
    }),
    { seed: 1, numRuns: 300 },
  );
});

// At this length, a parser whose time grows with the square needs a minute.
it('refuses a long run of any piece at once, in a short message', { timeout: 10_000 }, () => {
  const pieces = [',', ' ', '(', ')', '=', '!', 'a', 'a.', '-', ' in ', ' in ('];
  for (const start of ['', 'a=', 'a in ('])
    for (const piece of pieces)
      expect(() => parseSelector(`${start}${piece.repeat(250_000 / piece.length)}?`)).toThrow(
        /^.{1,80} is not a label selector; write/,
      );
});
