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
])('refuses %.40s', (text, cause) => {
  expect(() => compileFilter(text, HEALTH_ENTRY)).toThrow(cause);
});

it('is not held up by a pattern that backtracks', () => {
  const matches = compileFilter('Service.Service matches "^(a+)+$"', HEALTH_ENTRY);
  expect(matches({ Service: { Service: `${'a'.repeat(200)}b` } })).toBe(false);
});

it('evaluates any run of its words, or refuses it as a bad filter', () => {
  const words = 'Service Checks Meta Tags Status . [ ] ( ) == != in not is empty and or matches "a" 1'.split(' ');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 9 }), (tokens) => {
      let outcome;
      try {
        outcome = String(compileFilter(tokens.join(' '), HEALTH_ENTRY)(entry));
      } catch (error) {
        outcome = error.message;
      }
      expect(outcome).toMatch(/^(true$|false$|filter: )/);
    }),
    { seed: 1, numRuns: 500 },
  );
});
