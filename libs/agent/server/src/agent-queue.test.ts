import { setImmediate as nextTurn } from 'node:timers/promises';
import { testContext } from '@muster/testing';
import { beforeEach, expect, it } from 'vitest';
import { AgentQueue } from './agent-queue.ts';

let term, queue, started;
beforeEach(() => {
  const context = testContext();
  term = context.scope.child();
  queue = new AgentQueue({ ...context, scope: term }, 'hellos');
  started = [];
});

const ask = (name, { workloads = 1, label = name, work = () => Promise.resolve(label) } = {}) =>
  queue.run({ namespace: 'default', name }, workloads, () => (started.push(label), work()));
const namesOf = (count) => Array.from({ length: count }, (_, index) => `vm-${index}`);

/** Takes up all of the room, until the function that it returns is called. */
function fill() {
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  for (const name of namesOf(64)) void ask(name, { work: () => finished });
  return finish;
}

it('lets the event loop turn while it works off a whole fleet, in order', async () => {
  const names = namesOf(1000);
  const all = Promise.all(names.map((name) => ask(name, { workloads: 10 })));
  await nextTurn();
  expect(started.length).toBeGreaterThan(0);
  expect(started.length).toBeLessThan(200);
  expect(await all).toEqual(names);
  expect(started).toEqual(names);
});

it('admits a request that is larger than a turn, and goes on after one that fails', async () => {
  const failing = ask('large', { workloads: 1000, work: () => Promise.reject(new Error('no store')) });
  await expect(failing).rejects.toThrow('no store');
  expect(await ask('next')).toBe('next');
});

it("gives an agent's place to its later request, and works off that one alone", async () => {
  const finish = fill();
  const first = ask('impatient', { label: 'first try' });
  const rest = Promise.all([ask('other'), ask('impatient', { label: 'second try' })]);
  await expect(first).rejects.toMatchObject({ code: 'unavailable' });
  await nextTurn();
  expect(started).toHaveLength(64);
  finish();
  await rest;
  expect(started.slice(64)).toEqual(['second try', 'other']);
});

it('knows who waits, and drops one of them', async () => {
  const [finish, leaver] = [fill(), { namespace: 'default', name: 'leaver' }];
  const dropped = ask('leaver');
  expect([queue.isEmpty, queue.has(leaver), queue.has({ ...leaver, name: 'vm-0' })]).toEqual([false, true, false]);
  queue.drop(leaver);
  await expect(dropped).rejects.toMatchObject({ code: 'unavailable' });
  expect(queue.isEmpty).toBe(true);
  finish();
  await nextTurn();
  expect(started).not.toContain('leaver');
});

it('sends away those that wait when the term ends', async () => {
  const finish = fill();
  const refused = expect(ask('late')).rejects.toThrow('is handing over; try again');
  await term.end();
  await refused;
  finish();
  await nextTurn();
  expect(started).not.toContain('late');
});
