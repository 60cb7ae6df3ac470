import { Welcome, WorkloadSpec } from '@muster/contracts';
import { expect, it } from 'vitest';
import { truncateToFit, SizeBudget } from './welcome.ts';

const specOf = (bytes) => WorkloadSpec.create({ address: 'x'.repeat(bytes) });

it('counts a workload once, however often it is judged', () => {
  const budget = new SizeBudget([]);
  expect(['a', 'a', 'b'].map((name) => budget.admits(name, specOf(500_000)))).toEqual([true, true, false]);
  expect(budget.admits('c', specOf(100))).toBe(true);
});

it('fits the largest welcome in a message', () => {
  const claims = Array.from({ length: 1000 }, (_, i) => ({ name: String(i).padEnd(253, 'x') }));
  const budget = new SizeBudget(claims);
  const [spec, text] = [specOf(1000), '€'.repeat(2000)];
  const assignments = claims.map(({ name }) =>
    budget.admits(name, spec) ? { name, spec, warnings: [text, text] } : { name, refusal: text },
  );
  const welcome = truncateToFit(Welcome.create({ assignments }));
  expect(Welcome.encode(welcome).length).toBeLessThan(2 ** 20);
  expect(welcome.assignments.at(-1).refusal).toMatch(/^€{60}/);
});
