import { DAY, HOUR, MINUTE } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { count, describeSelector, roughly, sentence } from './words.ts';

it.each([
  [-5, '0s'],
  [MINUTE - 1, '59s'],
  [MINUTE, '1m'],
  [2 * HOUR - 1, '119m'],
  [2 * HOUR, '2h'],
  [2 * DAY - 1, '47h'],
  [2 * DAY, '2d'],
])('calls %d ms roughly %s', (ms, text) => {
  expect(roughly(ms)).toBe(text);
});

it('counts, and makes sentences of clauses', () => {
  expect([count(1, 'agent'), count(1200, 'policy', 'policies')]).toEqual(['1 agent', '1,200 policies']);
  expect(['it is down', 'is it down?', 'web-1 is down'].map(sentence)).toEqual([
    'It is down.',
    'Is it down?',
    'web-1 is down.',
  ]);
  expect(sentence('it waits until 2030-01-05T10:00:07.250Z')).toMatch(/^It waits until [^Z]*:07\.$/);
});

it('says what an empty selector selects', () => {
  const selectors = [undefined, { matchLabels: { app: 'web' }, matchExpressions: [{ key: 'a', operator: 'Exists' }] }];
  expect(selectors.map(describeSelector)).toEqual(['the whole namespace', 'app=web,a']);
});
