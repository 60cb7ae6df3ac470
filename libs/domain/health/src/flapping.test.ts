import { Workload } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { evaluateWorkload } from './events.ts';

const flapHold = { changes: 3, within: '10s', for: '30s' };

/** Steps such as `5-`: at 5 s it fails. With `!` it passes as its service's last instance. Gives when it is routable. */
function routableAt(steps, spec = { flapHold }) {
  const workload = Workload.create({ spec: { service: 'web', checks: [{ name: 'up', role: 'readiness' }], ...spec } });
  let event;
  return steps.split(' ').flatMap((step) => {
    const report = [{ name: 'up', status: step.endsWith('-') ? 'failing' : 'passing', message: '' }];
    const facts = { workload, link: { state: 'live' }, mesh: '', report, isLast: step.endsWith('!') };
    event = evaluateWorkload(facts, event, formatTime(parseInt(step) * 1000));
    return event.routable ? parseInt(step) : [];
  });
}

it.each([
  { name: 'holds nothing unless it is set', steps: '0+ 1- 2+ 3- 4+', spec: {}, want: [0, 2, 4] },
  { name: 'holds from the third change until it has been steady', steps: '0+ 1- 2+ 3- 4+ 33+ 34+', want: [0, 2, 34] },
  { name: 'waits anew with each change, however slow', steps: '0+ 1- 2+ 3- 30+ 55- 56+ 85+ 86+', want: [0, 2, 86] },
  { name: 'does not hold for changes that are far apart', steps: '0+ 1- 7+ 13- 19+', want: [0, 7, 19] },
  { name: 'never holds the last instance, nor takes it out again', steps: '0+ 1- 2+ 3- 4+ 5! 6+', want: [0, 2, 5, 6] },
])('a flap hold $name', ({ steps, spec, want }) => {
  expect(routableAt(steps, spec)).toEqual(want);
});
