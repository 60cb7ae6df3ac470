import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileFilter } from './filter.ts';
import { HEALTH_ENTRY } from './selectors.ts';

const entry = {
  Node: { Node: 'vm-1', Meta: { zone: 'a' } },
  Service: { Service: 'web', Port: 80, Tags: ['v1', 'a b'], Meta: { env: 'prod', 'example.com/team': 'blue' } },
  Checks: [{ Status: 'passing' }, { Status: 'warning' }],
};

it.each([
  ['Service.Service == web', true],
  ['Service.Service=="web"', true],
  ['Service.Service != `web`', false],
  ['Service.Port == 80 and Node.Node == "vm-1"', true],
  ['Service.Port == 81 or not Node.Node == "vm-2"', true],
  ['Service.Port == 81 and Service.Port == 82 or Service.Port == 80', true],
  ['Service.Port == 81 and (Service.Port == 82 or Service.Port == 80)', false],
  ['"a b" in Service.Tags', true],
  ['v2 not in Service.Tags', true],
  ['Service.Tags contains v', false],
  ['Service.Tags not contains v1', false],
  ['Service.Tags is empty', false],
  ['Service.Meta is not empty', true],
  ['env in Service.Meta', true],
  ['constructor in Service.Meta', false],
  ['Service.Meta["example.com/team"] == blue', true],
  ['Service.Meta.absent == ""', false],
  ['Service.Meta.absent != x', true],
  ['Service.Meta.env matches "^pr.d$"', true],
  ['Service.Meta.env not matches `ro`', false],
  ['Service.ID not matches `^(\\d{1,3}\\.){3}\\d{1,3}-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[а-я]{1,63}$`', true],
  ['eb in Service.Service', true],
  ['Service.Kind == ""', true],
  ['Service.Connect.Native == false', true],
  ['Checks.Status == warning', true],
  ['Checks.Status != passing', true],
  ['not Checks.Status == critical', true],
])('takes %s for %s', (text, want) => {
  expect(compileFilter(text, HEALTH_ENTRY)(entry)).toBe(want);
});

it.each([
  ['Service.Nmae == web', 'in place of Nmae, use Kind, ID'],
  ['Service.constructor == web', 'is not a selector'],
  ['Service.Port.x == 1', 'end it before "x"'],
  ['Service.Port == http', 'does not go with == "http"'],
  ['Service.Tags == v1', 'does not go with'],
  ['Service.Port > 80', 'cannot read "> 80"'],
  ['Service.Port = 80', 'cannot read'],
  ['Service.Port == 80 Node.Node == a', 'expected "and", "or" or the end'],
  ['(Service.Port == 80', 'expected ")", and found the end'],
  ['Service.ID == "open', 'put a value in double quotes'],
  ['Service.ID matches "("', 'is not a regular expression'],
  [' ', 'expected a selector or a value'],
  ['('.repeat(100), 'nested too deeply'],
  ['x'.repeat(5000), 'too long'],
  [`Service.ID matches "${'a{1000}'.repeat(500)}"`, 'more than 20000 steps; use * or +'],
  [`Service.ID matches "(${'a'.repeat(500)}){1000}"`, 'more than 20000 steps'],
  [`Service.ID matches "(?i)${'[!-\u{1e943}]'.repeat(500)}"`, 'more than 20000 steps'],
  [Array(100).fill('Service.ID matches "a{1000}"').join(' or '), 'more than 20000 steps'],
])('refuses %.40s', (text, cause) => {
  expect(() => compileFilter(text, HEALTH_ENTRY)).toThrow(cause);
});

it('is not held up by a pattern that backtracks', () => {
  const matches = compileFilter('Service.Service matches "^(a+)+$"', HEALTH_ENTRY);
  expect(matches({ Service: { Service: `${'a'.repeat(200)}b` } })).toBe(false);
});

const OUTCOMES = /^(true$|false$|filter: )/;

function outcomeOf(source) {
  try {
    return String(compileFilter(source, HEALTH_ENTRY)(entry));
  } catch (error) {
    return error.message;
  }
}

it('evaluates any run of its words, or refuses it as a bad filter', () => {
  const words = 'Service Checks Meta Tags Status . [ ] ( ) == != in not is empty and or matches "a" 1'.split(' ');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 9 }), (tokens) => {
      expect(outcomeOf(tokens.join(' '))).toMatch(OUTCOMES);
    }),
    { seed: 1, numRuns: 500 },
  );
});

const text = fc.oneof(
  fc.constantFrom('web', 'and', ''),
  fc.string({ unit: fc.constantFrom(...'a"`\\ .()\né'), maxLength: 3 }),
);
const spell = (value) =>
  fc.constantFrom(
    JSON.stringify(value),
    ...(value.includes('`') ? [] : [`\`${value}\``]),
    ...(/^\w+$/.test(value) ? [value] : []),
  );
const entries = fc.record({
  Service: fc.record({
    ID: text,
    Tags: fc.array(text, { maxLength: 2 }),
    Meta: fc.dictionary(text, text, { maxKeys: 2 }),
  }),
  Checks: fc.array(fc.record({ Status: text }), { maxLength: 2 }),
});

/** Each is a filter's text, and what it should give for an entry. `rank` is 0 for `or`, 1 for `and`, and else 2. */
const match = text.chain((value) =>
  spell(value).chain((v) =>
    fc
      .constantFrom(
        [`Service.ID == ${v}`, ({ Service }) => Service.ID === value],
        [`Service["ID"]!=${v}`, ({ Service }) => Service.ID !== value],
        [`Service.ID not contains ${v}`, ({ Service }) => !Service.ID.includes(value)],
        [`${v} in Service.Tags`, ({ Service }) => Service.Tags.includes(value)],
        [`${v} not in Service.Meta`, ({ Service }) => !Object.keys(Service.Meta).includes(value)],
        [`Service.Meta[${v}] == web`, ({ Service }) => Service.Meta[value] === 'web'],
        [`Service.Meta[${v}] is not empty`, ({ Service }) => Boolean(Service.Meta[value])],
        [`Checks.Status != ${v}`, ({ Checks }) => Checks.some(({ Status }) => Status !== value)],
      )
      .map(([source, holds]) => ({ source, holds, rank: 2 })),
  ),
);
const within = (rank, part) => (part.rank < rank ? `(${part.source})` : part.source);
const joined = (word, rank, method) => (parts) => ({
  source: parts.map((part) => within(rank, part)).join(` ${word}\t`),
  holds: (value) => parts[method](({ holds }) => holds(value)),
  rank,
});
const { filter } = fc.letrec((tie) => ({
  pair: fc.tuple(tie('filter'), tie('filter')),
  filter: fc.oneof(
    { maxDepth: 3 },
    match,
    tie('pair').map(joined('or', 0, 'some')),
    tie('pair').map(joined('and', 1, 'every')),
    tie('filter').map((part) => ({ source: `not ${within(2, part)}`, holds: (value) => !part.holds(value), rank: 2 })),
  ),
}));

it('agrees with a model, whatever the nesting and the quoting', () => {
  fc.assert(
    fc.property(filter, fc.array(entries, { minLength: 3, maxLength: 3 }), ({ source, holds }, values) => {
      expect(values.map(compileFilter(source, HEALTH_ENTRY)), source).toEqual(values.map(holds));
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('evaluates a filter with any piece replaced, or refuses it as a bad filter', () => {
  fc.assert(
    fc.property(filter, fc.nat(), fc.nat(3), fc.string({ maxLength: 3 }), ({ source }, place, length, piece) => {
      const at = place % source.length;
      expect(outcomeOf(`${source.slice(0, at)}${piece}${source.slice(at + length)}`)).toMatch(OUTCOMES);
    }),
    { seed: 1, numRuns: 300 },
  );
});
