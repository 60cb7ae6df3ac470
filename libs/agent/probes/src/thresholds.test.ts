import fc from 'fast-check';
import { expect, it } from 'vitest';
import { extendStreak, NO_STREAK, ruleOf } from './thresholds.ts';

const STATUS = { p: 'passing', w: 'warning', f: 'failing' };

/** One letter per result in, one per verdict out; `-` is no verdict. */
function verdicts(results, thresholds, start = '-', dialect = 'kubelet') {
  let streak = NO_STREAK;
  let verdict = start;
  return [...results]
    .map((letter) => {
      streak = extendStreak(streak, STATUS[letter]);
      verdict = ruleOf(dialect)(streak, STATUS[verdict], STATUS[letter], thresholds)?.[0] ?? verdict;
      return verdict;
    })
    .join('');
}

it.each([
  { name: 'there is no verdict before a threshold is met', start: '-', results: 'ffp', want: '---' },
  { name: 'the first verdict may be a failure', start: '-', results: 'fff', want: '--f' },
  { name: 'successes in a row pass', start: '-', results: 'pp', want: '-p' },
  { name: 'one opposite result restarts the count', start: 'p', results: 'ffpfff', want: 'pppppf' },
  { name: 'thresholds apply to a verdict that was restored', start: 'p', results: 'fff', want: 'ppf' },
  { name: 'a warning counts as a success', start: 'f', results: 'wp', want: 'fp' },
  { name: 'passing and warning follow each other at once', start: 'p', results: 'wpfw', want: 'wppw' },
])('$name', ({ start, results, want }) => {
  expect(verdicts(results, { successThreshold: 2, failureThreshold: 3 }, start)).toBe(want);
});

it.each([
  { name: 'the first successes must meet their threshold', start: '-', results: 'pp', want: '-p' },
  { name: 'one early success gives no traffic', start: '-', results: 'pfpp', want: '-ffp' },
  { name: 'a first failure applies at once', start: '-', results: 'ff', want: 'ff' },
  { name: 'thresholds apply from an initial status', start: 'p', results: 'ffff', want: 'pwwf' },
  { name: 'a warning from failures ends only with enough successes', start: 'p', results: 'ffpp', want: 'pwwp' },
  { name: 'a warning counts as a success', start: 'f', results: 'wp', want: 'fp' },
  { name: 'failures never lift a failing check to a warning', start: 'f', results: 'pfff', want: 'ffff' },
])('for Consul, $name', ({ start, results, want }) => {
  const thresholds = { successThreshold: 2, warningThreshold: 2, failureThreshold: 4 };
  expect(verdicts(results, thresholds, start, 'consul')).toBe(want);
});

it('follows the latest run of results that reached its threshold', () => {
  const threshold = fc.integer({ min: 1, max: 4 });
  const letters = fc.string({ unit: fc.constantFrom('p', 'f'), minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(letters, threshold, threshold, (results, successThreshold, failureThreshold) => {
      const runs = results.match(new RegExp(`p{${successThreshold},}|f{${failureThreshold},}`, 'g'));
      expect(verdicts(results, { successThreshold, failureThreshold }).at(-1)).toBe(runs?.at(-1)[0] ?? '-');
    }),
    { seed: 1 },
  );
});
