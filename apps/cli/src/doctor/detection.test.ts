import { expect, it } from 'vitest';
import { evaluateDetection } from './detection.ts';

const STATUSES = {
  watched: (at) => ({ detection: 'peers', peerAddress: `192.0.2.${at}:7412` }),
  closed: (at) => ({ detection: 'lease', peerAddress: `192.0.2.${at}:7412`, detectionReason: 'open that port' }),
  refused: () => ({ detection: 'lease', peerProblem: 'NAT', detectionReason: 'NAT' }),
  off: () => ({ detection: 'lease' }),
};

it.each([
  ['watched watched watched', 'ok', '3 of 3 agents are watched by other hosts', ''],
  ['closed closed', 'ok', 'covers a/vm-0, a/vm-1, as watching takes 3 hosts', ''],
  ['watched watched watched off', 'ok', 'only the lease covers a/vm-3', ''],
  ['watched watched watched off closed', 'warning', 'covers a/vm-3, a/vm-4', 'a/vm-4: open that port'],
  ['refused refused refused refused', 'warning', 'a/vm-2 and 1 more', 'a/vm-0: NAT'],
])('finds agents that are %s %s', (sorts, status, message, cure) => {
  const agents = sorts
    .split(' ')
    .map((sort, at) => ({ metadata: { namespace: 'a', name: `vm-${at}` }, status: STATUSES[sort](at) }));
  expect(evaluateDetection(agents)).toMatchObject({
    status,
    message: expect.stringContaining(message),
    cure: expect.stringContaining(cure),
  });
});
