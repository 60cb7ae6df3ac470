import { expect, it } from 'vitest';
import { HEALTH, HEALTHY, patchOf, unhealthyMark } from './marks.ts';

const [THEN, NOW] = ['2026-01-05T09:00:00Z', '2026-01-05T10:00:00Z'];
const machine = (version, status) => ({
  apiVersion: `cluster.x-k8s.io/${version}`,
  metadata: { generation: 2 },
  status,
});
const patch = (object, mark) => patchOf(object, { set: [mark] }, Date.parse(NOW));

it.each([
  ['HasRemediateAnnotation', '', 'HasRemediateAnnotation', 'HasRemediateMachineAnnotation'],
  ['MachineHasFailure', '', 'MachineHasFailure', 'MachineHasFailure'],
  ['ConditionTimeout', 'machine/NodeHealthy', 'UnhealthyMachine', 'UnhealthyMachine'],
  ['ConditionTimeout', 'node/Ready', 'UnhealthyNode', 'UnhealthyNode'],
  ['Missing', '', 'NodeDeleted', 'NodeNotFound'],
  ['StartupTimeout', '', 'NodeStartupTimeout', 'NodeStartupTimeout'],
])('gives %s %s the reasons %s and %s', (reason, condition, newer, older) => {
  const mark = unhealthyMark({ reason, condition, message: 'why' });
  const common = { type: HEALTH, status: 'False', message: 'why', lastTransitionTime: NOW };
  const [news, olds] = [
    [{ ...common, reason: newer, observedGeneration: 2 }],
    [{ ...common, reason: older, severity: 'Warning' }],
  ];
  expect(patch(machine('v1beta2'), mark)).toEqual({ conditions: news, deprecated: { v1beta1: { conditions: olds } } });
  expect(patch(machine('v1beta1', { v1beta2: {} }), mark)).toEqual({ conditions: olds, v1beta2: { conditions: news } });
  expect(patch(machine('v1beta1'), mark)).toEqual({ conditions: olds });
});

it("keeps others' conditions, and has no patch for what is there already", () => {
  const other = { type: 'Ready', status: 'True', lastTransitionTime: THEN };
  const status = patch(machine('v1beta1', { conditions: [other] }), HEALTHY);
  expect(status.conditions).toEqual([other, { type: HEALTH, status: 'True', lastTransitionTime: NOW }]);
  expect(patchOf(machine('v1beta1', status), { set: [HEALTHY] }, Date.parse(NOW) + 5000)).toBeUndefined();
});
