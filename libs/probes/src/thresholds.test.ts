import fc from 'fast-check';
import { expect, it } from 'vitest';
import { countResult, NO_STREAK } from './thresholds.ts';

const STATUS = { p: 'passing', w: 'warning', f: 'failing' };

/** One letter per result in, one per verdict out; `-` is no verdict. */
function verdicts(results, thresholds, start = '-') {
  let streak = NO_STREAK;
  let verdict = start;
  return [...results]
    .map((letter) => {
      const counted = countResult(streak, STATUS[verdict], STATUS[letter], thresholds);
      streak = counted.streak;
      if (counted.decisive) verdict = letter;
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
