import { Welcome, WorkloadSpec } from '@muster/contracts';
import { expect, it } from 'vitest';
import { fitted, Room } from './welcome.ts';

const specOf = (bytes) => WorkloadSpec.create({ address: 'x'.repeat(bytes) });

it('counts a workload once, however often it is judged', () => {
  const room = new Room([]);
  expect(['a', 'a', 'b'].map((name) => room.admits(name, specOf(500_000)))).toEqual([true, true, false]);
  expect(room.admits('c', specOf(100))).toBe(true);
});

it('fits the largest welcome in a message', () => {
  const claims = Array.from({ length: 1000 }, (_, i) => ({ name: String(i).padEnd(253, 'x') }));
  const room = new Room(claims);
  const [spec, text] = [specOf(1000), '€'.repeat(2000)];
  const assignments = claims.map(({ name }) =>
    room.admits(name, spec) ? { name, spec, warnings: [text, text] } : { name, refusal: text },
  );
  const welcome = fitted(Welcome.create({ assignments }));
  expect(Welcome.encode(welcome).length).toBeLessThan(2 ** 20);
  expect(welcome.assignments.at(-1).refusal).toMatch(/^€{60}/);
});
