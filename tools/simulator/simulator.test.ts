import { testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { failuresOf } from '../chaos/checker.ts';
import { plantedSource } from '../chaos/plant.ts';
import { PLANTS } from './plants.ts';
import { startSimulator } from './simulator.ts';

it('tries and keeps every promise, and gives a seed the same history whatever ran before it', async () => {
  const run = await startSimulator(testContext().scope);
  const outcomes = [];
  for (const seed of [1, 2, 1]) outcomes.push(await run({ seed, rounds: 1 }));
  for (const { seed, error, verdicts } of outcomes)
    expect(error ?? failuresOf(verdicts), `npm run simulate -- --seed ${seed} --rounds 1`).toEqual([]);
  const [first, other, again] = outcomes.map(({ digest }) => digest);
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});

it.each(Object.entries(PLANTS))('finds the place for %s', (_name, plant) => {
  expect(() => plantedSource(plant)).not.toThrow();
});
