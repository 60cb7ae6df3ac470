import { kinds, RemediationPolicySpec } from '@muster/contracts';
import { expect, it } from 'vitest';
import { presentResource } from '../index.ts';
import { accepted, errorsOf, warningsOf } from '../test/documents.ts';

const STRATEGY = 'machine.openshift.io/remediation-strategy';
const PAUSED = 'cluster.x-k8s.io/paused';
const OWN = { 'muster.dev/kind': 'Machine', 'muster.dev/api': 'machine.openshift.io' };
const template = { apiVersion: 'example.com/v1', kind: 'RebootTemplate', name: 'reboot' };
const check = (spec = {}, annotations = {}) => ({
  apiVersion: 'machine.openshift.io/v1beta1',
  kind: 'MachineHealthCheck',
  metadata: { name: 'infra', namespace: 'machines', annotations },
  spec: {
    selector: { matchLabels: { role: 'infra' } },
    unhealthyConditions: [{ type: 'Ready', status: 'False', timeout: '300s' }],
    ...spec,
  },
});

it("becomes a policy that deletes Machines, with OpenShift's defaults", () => {
  const policy = accepted(check());
  expect(warningsOf(check())).toEqual([]);
  expect(policy.spec).toEqual(
    RemediationPolicySpec.create({
      selector: { matchLabels: { role: 'infra', ...OWN } },
      unhealthyConditions: [{ type: 'node/Ready', status: 'False', timeout: '5m' }],
      startupTimeout: '10m',
      steps: [{ deleteMachine: {}, timeout: '0s' }],
      afterLastStep: 'wait',
      maxUnhealthy: '100%',
      maxInFlight: 'unlimited',
      maxAttempts: 'unlimited',
      backoff: '0s',
    }),
  );
  expect(accepted(presentResource(kinds.RemediationPolicy, policy))).toEqual(policy);
});

it.each([
  ['an empty selector', check({ selector: {} }), { selector: { matchLabels: OWN } }],
  ['a number in quotes', check({ maxUnhealthy: '3' }), { maxUnhealthy: '3' }],
  ['a negative budget', check({ maxUnhealthy: -1 }), { maxUnhealthy: '0' }, 'allows no Machine to fail'],
  ['a short startup', check({ nodeStartupTimeout: '1.5s' }), { startupTimeout: '1.5s' }],
  ['no limit on startup', check({ nodeStartupTimeout: '0' }), { startupTimeout: '0s' }],
  ['a pause', check({}, { [PAUSED]: '' }), { paused: true }],
  ['a hand-over', check({}, { [PAUSED]: '', 'muster.dev/manage': 'true' }), { paused: false }],
  [
    'bare metal',
    check({}, { [STRATEGY]: 'external-baremetal' }),
    { steps: [{ powerCycle: {} }, { deleteMachine: {} }] },
  ],
  ['an unknown strategy', check({}, { [STRATEGY]: 'reboot' }), { steps: [{ deleteMachine: {} }] }, 'are deleted'],
  [
    'a template beside a strategy',
    check({ remediationTemplate: template }, { [STRATEGY]: 'external-baremetal' }),
    { steps: [{ template }] },
    'has no effect beside remediationTemplate',
  ],
  [
    'a template in another namespace',
    check({ remediationTemplate: { ...template, namespace: 'other' } }),
    { steps: [{ template: { namespace: 'machines' } }] },
    "must be in the check's own",
  ],
])('takes %s', (_name, document, spec, ...warnings) => {
  expect(accepted(document).spec).toMatchObject(spec);
  expect(warningsOf(document)).toEqual(warnings.map((warning) => expect.stringContaining(warning)));
});

it.each([
  [/^spec.selector: is missing/, { selector: undefined }],
  [/^spec.unhealthyConditions: is empty/, { unhealthyConditions: [] }],
  [/^spec.maxUnhealthy: "101%" is neither/, { maxUnhealthy: '101%' }],
])('refuses %s', (error, spec) => {
  expect(errorsOf(check(spec))).toEqual([expect.stringMatching(error)]);
});
