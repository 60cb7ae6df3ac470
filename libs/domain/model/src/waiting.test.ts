import { expect, it } from 'vitest';
import { parseGoal, Progress } from './waiting.ts';

/** Each of `changes` is a digit for the workload, and its new state. */
function progressOf(goal, changes) {
  const progress = new Progress(parseGoal(goal));
  for (const [, name, state] of changes.matchAll(/(\d)(\w+)/g)) {
    const routable = ['healthy', 'degraded'].includes(state);
    progress.take({ namespace: 'shop', workload: `web-${name}`, state, routable, reason: '' });
  }
  return progress;
}

it.each([
  ['state=healthy', '', false, 'no workload matches'],
  ['state=healthy', '1healthy 2unready', false, '1 of 2 healthy; web-2 is unready'],
  ['state=healthy', '1healthy 2unready 2healthy', true, '2 of 2 healthy'],
  ['state=healthy', '1healthy 2unready 2removed', true, '1 of 1 healthy'],
  ['state=healthy, degraded', '1healthy 2degraded', true, '2 of 2 healthy or degraded'],
  ['state=removed', '1healthy', false, '0 of 1 removed; web-1 is healthy'],
  ['state=removed', '1healthy 1removed', true, 'no workload matches'],
  ['routable=2', '1healthy 1degraded 2dead', false, '1 of 2 routable, not 2; web-2 is dead'],
  ['routable=2', '1healthy 2degraded 3healthy 4dead', true, '3 of 4 routable'],
  ['routable=0', '1healthy', false, '1 of 1 routable, not 0'],
  ['routable=0', '1maintenance', true, '0 of 1 routable'],
  ['routable=all', '', false, 'no workload matches'],
  ['routable=all', '1healthy 2degraded', true, '2 of 2 routable'],
])('%s after "%s" is met: %s', (goal, changes, isMet, message) => {
  const progress = progressOf(goal, changes);
  expect([progress.isMet, progress.describe()]).toEqual([isMet, message]);
});

it.each(['healthy', 'state=', 'state=fine', 'routable=-1', 'routable=50%'])('refuses the goal %s', (goal) => {
  expect(() => parseGoal(goal)).toThrow('is nothing to wait for; write routable=3');
});
