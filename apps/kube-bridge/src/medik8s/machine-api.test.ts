import { expect, it } from 'vitest';
import { machineCheckBlockingReason, misplacedTemplateIn } from './machine-api.ts';

const check = (name, ...types) => ({
  metadata: { namespace: 'mapi', name },
  spec: { unhealthyConditions: types.map((type) => ({ type })) },
});
const HANDLER = check('spot', 'Terminating');
const RIVAL = expect.stringContaining('the MachineHealthCheck mapi/own may repair the same Nodes');

it.each([
  { name: 'no check', checks: [], want: undefined },
  { name: 'the termination handler', checks: [HANDLER], want: undefined },
  { name: 'a check of readiness', checks: [HANDLER, check('own', 'Ready')], want: RIVAL },
  { name: 'a check of termination and more', checks: [check('own', 'Terminating', 'Ready')], want: RIVAL },
  { name: 'a check without conditions', checks: [check('own')], want: RIVAL },
  { name: 'no check, while it terminates', checks: [], type: 'Terminating', want: undefined },
  {
    name: 'the termination handler, while it terminates',
    checks: [HANDLER],
    type: 'Terminating',
    want: 'it is terminating, which the MachineHealthCheck mapi/spot sees to',
  },
])('a Node beside $name', ({ checks, type = 'Ready', want }) => {
  expect(machineCheckBlockingReason({ status: { conditions: [{ type, status: 'True' }] } }, checks)).toEqual(want);
});

it.each([
  { kind: 'Metal3RemediationTemplate', namespace: 'default', want: 'RemediationTemplateInvalid' },
  { kind: 'Metal3RemediationTemplate', namespace: 'openshift-machine-api', want: undefined },
  { kind: 'SelfNodeRemediationTemplate', namespace: 'default', want: undefined },
])('a $kind in $namespace', ({ kind, namespace, want }) => {
  expect(misplacedTemplateIn([{ kind, namespace, name: 'any' }])?.reason).toBe(want);
});
