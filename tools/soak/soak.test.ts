import { expect, it } from 'vitest';
import { plantedSource } from '../chaos/plant.ts';
import { EDITS } from './retention.ts';
import { evaluateGrowth } from './verdict.ts';

it.each([
  { name: 'fills up and stays', samples: [1, 50, 100, 100, 100, 100], isFlat: true },
  { name: 'goes up and down', samples: [100, 100, 80, 120, 120, 88], isFlat: true },
  { name: 'grows by more than is allowed', samples: [100, 100, 100, 100, 106, 106], isFlat: false },
  { name: 'was always empty', samples: [0, 0, 0], isFlat: false },
  { name: 'was never sampled', samples: [], isFlat: false },
])('a series that $name is flat: $isFlat', ({ samples, isFlat }) => {
  expect(evaluateGrowth({ samples, allowedPercent: 5 }).isFlat).toBe(isFlat);
});

it.each(EDITS)('finds the retention in $file', (edit) => {
  expect(() => plantedSource(edit)).not.toThrow();
});
