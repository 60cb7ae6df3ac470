import { Workload } from '@muster/contracts';
import { expect, it } from 'vitest';
import { checksOf, isLaterSession, isRoutableState, isSameSession, STATES } from './workloads.ts';

it('routes only to healthy and degraded workloads', () => {
  expect(STATES.filter(isRoutableState)).toEqual(['degraded', 'healthy']);
});

it("lets an agent's check replace the workload's of the same name", () => {
  const workload = Workload.create({
    spec: {
      checks: [
        { name: 'a', ttl: '1s' },
        { name: 'b', ttl: '1s' },
      ],
    },
    status: {
      agentChecks: [
        { name: 'b', ttl: '2s' },
        { name: 'c', ttl: '2s' },
      ],
    },
  });
  expect(checksOf(workload).map(({ name, ttl }) => `${name} ${ttl}`)).toEqual(['a 1s', 'b 2s', 'c 2s']);
});

it.each([
  ['itself', { epoch: 'e', number: 2 }, true, false],
  ['a later one', { epoch: 'e', number: 3 }, false, true],
  ['an earlier one', { epoch: 'e', number: 1 }, false, false],
  ['the same number of another epoch', { epoch: 'f', number: 2 }, false, false],
  ['a higher number of another epoch', { epoch: 'f', number: 3 }, false, false],
  ['none', undefined, false, false],
])('a session is compared with %s', (_name, other, same, later) => {
  const session = { epoch: 'e', number: 2 };
  expect([isSameSession(other, session), isLaterSession(other, session)]).toEqual([same, later]);
});

it('never takes two absent sessions for the same', () => {
  expect(isSameSession(undefined, undefined)).toBe(false);
});
