import { kinds } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { machineToWorkload, nodeToWorkload, validateResource } from '../index.ts';

const [EARLY, LATE] = ['2026-01-05T10:00:00Z', '2026-01-05T11:00:00Z'];
const condition = (type, status = 'True', rest = {}) => ({ type, status, lastTransitionTime: EARLY, ...rest });
const cluster = {
  metadata: { name: 'prod' },
  status: { conditions: [condition('ControlPlaneInitialized'), condition('InfrastructureReady')] },
};
const machine = (conditions, metadata = {}) => ({
  apiVersion: 'cluster.x-k8s.io/v1beta2',
  metadata: { name: 'm-1', namespace: 'fleet', labels: { pool: 'a' }, ...metadata },
  status: { nodeRef: { name: 'n-1' }, conditions },
});
const node = (conditions, metadata = {}) => ({ metadata: { name: 'n-1', ...metadata }, status: { conditions } });

it('makes one workload of a Machine and its Node', () => {
  const workload = machineToWorkload(machine([condition('NodeReady')]), cluster, node([condition('Ready', 'False')]));
  expect(validateResource(kinds.Workload, workload)).toEqual([]);
  expect(workload).toMatchObject({
    metadata: { name: 'm-1', namespace: 'fleet', labels: { pool: 'a', 'muster.dev/kind': 'Machine' } },
    spec: {
      service: '',
      observed: {
        attachment: 'found',
        conditions: [
          { type: 'machine/NodeReady', status: 'True' },
          { type: 'node/Ready', status: 'False', since: '2026-01-05T10:00:00.000Z' },
        ],
      },
    },
    status: { source: { kind: 'Machine', namespace: 'fleet', name: 'm-1' } },
  });
});

it('gives the same workload after heartbeats, and after a check has written its verdict', () => {
  const before = machineToWorkload(
    machine([condition('NodeReady', 'Unknown', { message: `last probe at ${EARLY}` }), condition('Ready')]),
    cluster,
    node([condition('Ready', 'True', { lastHeartbeatTime: EARLY }), condition('DiskPressure', 'False')]),
  );
  const verdicts = ['Ready', 'Available', 'HealthCheckSucceeded', 'OwnerRemediated', 'ExternallyRemediated'];
  const after = machineToWorkload(
    machine(
      [
        ...verdicts.map((type) => condition(type, 'False')),
        condition('NodeReady', 'Unknown', { message: `last probe at ${LATE}` }),
      ],
      { resourceVersion: '2', annotations: { note: 'new' } },
    ),
    cluster,
    node([
      condition('DiskPressure', 'False', { lastTransitionTime: new Date(EARLY) }),
      condition('Ready', 'True', { lastHeartbeatTime: LATE }),
    ]),
  );
  expect(after).toEqual(before);
});

it('makes a valid workload of whatever a Node reports', () => {
  const conditions = [
    condition('Odd', 'maybe'),
    condition('Kernel\nDeadlock', 'True', { lastTransitionTime: null, reason: 'a\tb', message: 'x'.repeat(5000) }),
  ];
  const annotations = { 'remediation.medik8s.io/manually-confirmed-healthy': '' };
  const workload = nodeToWorkload(node(conditions, { annotations }), 'nodes');
  expect(validateResource(kinds.Workload, workload)).toEqual([]);
  expect(workload).toMatchObject({
    metadata: { namespace: 'nodes', labels: { 'muster.dev/kind': 'Node' } },
    spec: { observed: { confirmedHealthy: true, conditions: [{ type: 'node/Kernel Deadlock' }] } },
  });
});

it('makes valid workloads of Machines and Nodes, whatever their conditions say', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constant('é'.repeat(2000)));
  const conditions = fc.uniqueArray(
    fc.record({
      type: fc.oneof(fc.string({ unit: 'grapheme', minLength: 1 }), fc.constant('a'.repeat(2000))),
      status: fc.constantFrom('True', 'False', 'Unknown', 'Maybe'),
      lastTransitionTime: fc.constantFrom(EARLY, new Date(LATE), null, 'soon'),
      reason: text,
      message: text,
    }),
    { selector: ({ type }) => type, maxLength: 4 },
  );
  fc.assert(
    fc.property(conditions, conditions, (ofMachine, ofNode) => {
      const workloads = [
        machineToWorkload(machine(ofMachine), cluster, node(ofNode)),
        nodeToWorkload(node(ofNode), 'a'),
      ];
      expect(workloads.flatMap((workload) => validateResource(kinds.Workload, workload))).toEqual([]);
    }),
    { seed: 1, numRuns: 100 },
  );
});
