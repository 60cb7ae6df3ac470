import { expect, it } from 'vitest';
import { check, failuresOf } from '../chaos/checker.ts';
import { PROMISES } from './promises.ts';

let revision = 0;
const stored = (workload, state, at, conditions = []) => ({
  ...{ type: 'stored', at },
  event: {
    ...{ namespace: 'default', service: workload, workload, uid: workload, revision: ++revision, state, conditions },
    ...{ routable: state === 'healthy', time: new Date(at).toISOString() },
  },
});
const healed = (kind, takes, since, at) => ({ type: 'healed', kind, takes, since, at });
const isolated = (at) => ({ type: 'down', cause: 'isolated', workloads: ['web'], at });
const routed = (isRouted, at) => ({ type: 'traffic', output: 'dns', workload: 'web', isRouted, at });
const death = (...meanwhile) => [
  routed(true, 0),
  isolated(0),
  ...meanwhile,
  healed('power-off-host', 'agent', 0, 5000),
];
const takenForDead = (at) => stored('web', 'unknown', at, [{ type: 'Connected', reason: 'HostUnreachable' }]);
const outage = (...meanwhile) => [
  stored('db', 'healthy', 0),
  stored('db', 'dead', 1),
  ...meanwhile,
  stored('db', 'healthy', 9000),
];
const incident = (uid, at, services = ['db']) => ({ type: 'incident', uid, services, at });
const dependent = [
  { type: 'dependency', policy: 'p', service: 'db', at: 0 },
  { type: 'policy', name: 'p', targets: ['web'], at: 0 },
];
const repair = (at) => ({ type: 'repair', uid: 'r', policy: 'p', started: at, ended: null, at });

const cases = {
  'a dead host leaves traffic within a second': [
    ['broken', 'a route that goes too late', death(routed(false, 1001))],
    ['held', 'a route that goes just in time', death(routed(false, 1000))],
    ['never put to the test', 'a death during a takeover', death(healed('kill-service', 'service', 0, 10))],
  ],
  'a live host is never taken for dead': [
    ['broken', 'a live host', [takenForDead(1)]],
    [
      'held',
      'a dead host, and one that hangs',
      [isolated(0), takenForDead(1), healed('pause-agent', 'agent', 0, 2000)],
    ],
    ['never put to the test', 'a short pause', [healed('pause-agent', 'agent', 0, 1000)]],
  ],
  'every outage is in one Incident': [
    ['broken', 'none', outage()],
    ['broken', 'a late one', outage(incident('a', 3002))],
    ['broken', 'two', outage(incident('a', 2000), incident('b', 8000))],
    ['broken', 'one that is resolved too soon', outage(incident('a', 2000), incident('a', 8000, []))],
    ['held', 'one', outage(incident('a', 3001))],
    [
      'held',
      'one that is merged into another',
      outage(incident('a', 2000), incident('b', 4000), incident('a', 4000, [])),
    ],
    ['never put to the test', 'an outage within a fault', outage(healed('kill-service', 'service', 0, 10))],
  ],
  'nothing is repaired while its dependency is down': [
    ['broken', 'a repair', [...dependent, ...outage(repair(1001))]],
    ['held', 'a failure that is left alone', [...dependent, ...outage(stored('web', 'dead', 2000)), repair(9000)]],
    ['never put to the test', 'no failure', [...dependent, ...outage(stored('web', 'healthy', 2000))]],
  ],
};

it.each(Object.entries(cases))('holds a history to: %s', (promise, rows) => {
  for (const [verdict, name, history] of rows) {
    const failures = failuresOf(check(history, 0, { [promise]: PROMISES[promise] }));
    expect(failures, name).toEqual(verdict === 'held' ? [] : [`${verdict}: ${promise}`]);
  }
});
