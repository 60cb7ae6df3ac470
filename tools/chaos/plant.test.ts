import { expect, it } from 'vitest';
import { plantedSource } from './plant.ts';
import { PLANTS } from './plants.ts';

it.each(Object.entries(PLANTS))('finds the place for %s', (_name, plant) => {
  expect(plantedSource(plant)).toContain(plant.replacement);
});

it.each([
  { text: 'no such text', error: /records.ts has "no such text" 0 times, not once/ },
  { text: 'import', error: /records.ts has "import" \d+ times, not once/ },
])('refuses to plant at "$text"', ({ text, error }) => {
  expect(() => plantedSource({ ...PLANTS['skip-fence'], text })).toThrow(error);
});
