import { expect, it } from 'vitest';
import { Scope } from './scope.ts';
import { inSlices } from './slices.ts';

function* forEver() {
  for (;;) yield;
}

it('lets timers run in the midst of any number of items, and stops with its scope', async () => {
  const scope = new Scope(() => {});
  let [done, doneAtEnd] = [0, 0];
  setTimeout(() => {
    doneAtEnd = done;
    void scope.end();
  });
  await inSlices(scope, forEver(), () => done++);
  expect(done).toBeGreaterThan(0);
  expect(done).toBe(doneAtEnd);
});
