import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, it } from 'vitest';
import { sizeOf } from './patterns.ts';

const { pattern } = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom('a', '.', '\\(', '\\)', '[)]', '[](]', '\\pL', '\\\\', '\\x{41}', '\\Q)(\\E'),
    tie('pattern').chain((inner) =>
      fc.constantFrom(`(${inner})`, `(?:b|${inner})`, `(${inner})\\Q\\E`, `(${inner})(?i)`),
    ),
  ),
  pattern: fc
    .array(fc.tuple(tie('atom'), fc.constantFrom('', '*', '{9}', '{0}', '{2,9}', '{9,}', '{0,9}?')), {
      minLength: 1,
      maxLength: 3,
    })
    .map((parts) => parts.flat().join('')),
}));

it('gives a size that bounds that of the compiled program', () => {
  fc.assert(
    fc.property(pattern, (text) => {
      expect(RE2JS.compile(text).programSize()).toBeLessThanOrEqual(2 * sizeOf(text) + 2);
    }),
    { seed: 1, numRuns: 150 },
  );
});
