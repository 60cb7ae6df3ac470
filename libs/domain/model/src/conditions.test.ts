import { Condition } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { dateConditions, findCondition } from './conditions.ts';

const previous = [Condition.create({ type: 'Ready', status: 'True', since: 'then', reason: 'Old', message: 'old' })];

it.each([
  ['keeps its date while its status holds', { type: 'Ready', status: 'True' }, 'then'],
  [
    'keeps its date when only its words change',
    { type: 'Ready', status: 'True', reason: 'New', message: 'new' },
    'then',
  ],
  ['is dated anew when its status changes', { type: 'Ready', status: 'False' }, 'now'],
  ['is dated now when it is new', { type: 'Live', status: 'True', added: { manager: 'a', role: '', ttl: '' } }, 'now'],
])('a condition %s', (_name, finding, since) => {
  expect(dateConditions([finding], previous, 'now')).toEqual([Condition.create({ ...finding, since })]);
});

it('finds a condition by its type', () => {
  expect([findCondition(previous, 'Ready'), findCondition(previous, 'Live')]).toEqual([previous[0], undefined]);
});

it('dates each condition from the start of its unbroken run of one status', () => {
  const statuses = fc.dictionary(fc.constantFrom('Ready', 'Live'), fc.constantFrom('True', 'False', 'Unknown'));
  fc.assert(
    fc.property(fc.array(statuses, { minLength: 1 }), (steps) => {
      const findingsOf = (step) => Object.entries(step).map(([type, status]) => ({ type, status }));
      const conditions = steps.reduce((before, step, i) => dateConditions(findingsOf(step), before, String(i)), []);
      expect(conditions).toMatchObject(
        findingsOf(steps.at(-1)).map(({ type, status }) => ({
          type,
          since: String(steps.findLastIndex((step) => step[type] !== status) + 1),
        })),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
