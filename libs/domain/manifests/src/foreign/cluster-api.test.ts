import { RemediationPolicySpec } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { machineHealthCheckToPolicy, presentResource, translate } from '../index.ts';
import { damaged } from '../test/arbitraries.ts';
import { accepted, errorsOf, read, warningsOf } from '../test/documents.ts';

const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';
const check = (version, spec, annotations = {}) => ({
  apiVersion: `cluster.x-k8s.io/${version}`,
  kind: 'MachineHealthCheck',
  metadata: { name: 'workers', annotations },
  spec: { clusterName: 'prod', selector: { matchLabels: { pool: 'a' } }, ...spec },
});
const notReady = { type: 'Ready', status: 'False' };
const old = (spec = {}, version = 'v1beta1') =>
  check(version, { unhealthyConditions: [{ ...notReady, timeout: '300s' }], ...spec });
const checks = (given) => check('v1beta2', { checks: given });
const trigger = (triggerIf) => check('v1beta2', { remediation: { triggerIf } });
const opting = (name, value) => check('v1beta2', {}, { [`muster.dev/${name}`]: value });
const template = { apiVersion: 'example.com/v1', kind: 'RebootTemplate', name: 'reboot' };
const machineRule = (type) => ({ unhealthyMachineConditions: [{ type, status: 'False', timeoutSeconds: 60 }] });

it.each([
  old({}, 'v1alpha3'),
  old({}, 'v1alpha4'),
  old({}, 'v1beta1'),
  checks({ unhealthyNodeConditions: [{ ...notReady, timeoutSeconds: 300 }] }),
])('$apiVersion becomes a policy with no limit of its own', (document) => {
  const { metadata, spec, status } = accepted(document);
  expect(metadata.labels).toEqual({ [CLUSTER_NAME]: 'prod' });
  expect(status.source).toMatchObject({ kind: 'MachineHealthCheck', namespace: 'default', name: 'workers' });
  expect(warningsOf(document)).toEqual([]);
  expect(spec).toEqual(
    RemediationPolicySpec.create({
      selector: { matchLabels: { pool: 'a', [CLUSTER_NAME]: 'prod', 'muster.dev/kind': 'Machine' } },
      unhealthyConditions: [{ type: 'node/Ready', status: 'False', timeout: '5m' }],
      startupTimeout: '10m',
      steps: [{ ownerCondition: {}, timeout: '0s' }],
      afterLastStep: 'wait',
      maxUnhealthy: '100%',
      maxInFlight: 'unlimited',
      maxAttempts: 'unlimited',
      backoff: '0s',
    }),
  );
});

const inOwnNamespace = { steps: [{ template: { ...template, namespace: 'default' }, timeout: '0s' }] };

it.each([
  ['a startup timeout of 30 s', old({ nodeStartupTimeout: '30s' }, 'v1alpha3'), { startupTimeout: '30s' }],
  ['a startup timeout of 0', old({ nodeStartupTimeout: '0' }, 'v1alpha4'), { startupTimeout: '0s' }],
  ['a startup timeout in seconds', checks({ nodeStartupTimeoutSeconds: 5400 }), { startupTimeout: '1h30m' }],
  ['no rules', check('v1beta1', { unhealthyConditions: [] }), { unhealthyConditions: [] }],
  ['a budget as a number', trigger({ unhealthyLessThanOrEqualTo: 3 }), { maxUnhealthy: '3' }],
  ['a budget above 100%', old({ maxUnhealthy: '150%' }), { maxUnhealthy: '100%' }],
  ['a range', old({ maxUnhealthy: 1, unhealthyRange: '[3-5]' }), { maxUnhealthy: '', unhealthyRange: '[3-5]' }],
  [
    'its own cluster in the selector',
    old({ selector: { matchLabels: { [CLUSTER_NAME]: 'prod' } } }),
    { paused: false },
  ],
  ['a template', old({ remediationTemplate: { ...template, uid: 'a' } }), inOwnNamespace],
  ['a templateRef', check('v1beta2', { remediation: { templateRef: template } }), inOwnNamespace],
  [
    "a Machine's rules before its Node's",
    checks({ unhealthyNodeConditions: [{ ...notReady, timeoutSeconds: 0 }], ...machineRule('NodeReady') }),
    { unhealthyConditions: [{ type: 'machine/NodeReady' }, { type: 'node/Ready', timeout: '0s' }] },
  ],
  ['max-attempts', opting('max-attempts', '2'), { maxAttempts: '2' }],
  ['max-in-flight', opting('max-in-flight', '10%'), { maxInFlight: '10%' }],
  ['storm-cooldown', opting('storm-cooldown', '90s'), { stormCooldown: '1m30s' }],
  ['at-least-one', opting('at-least-one', 'true'), { atLeastOne: true }],
])('takes %s', (_name, document, spec) => {
  expect(accepted(document).spec).toMatchObject(spec);
  expect(warningsOf(document)).toEqual([]);
});

it.each([
  [/^spec.unhealthyRange: .*nothing is ever repaired/, old({ unhealthyRange: '[5-3]' })],
  [/^spec.remediation.triggerIf.unhealthyInRange: /, trigger({ unhealthyInRange: '[5-3]' })],
  [/^spec.maxUnhealthy: allows no Machine to fail/, old({ maxUnhealthy: -1 })],
  [/^spec.nodeStartupTimeout: counts as 30s/, old({ nodeStartupTimeout: '30.5s' })],
  [/status: .*never matches/, old({ unhealthyConditions: [{ type: 'Ready', status: 'false', timeout: '1m' }] })],
  [/^spec.remediationTemplate.namespace: /, old({ remediationTemplate: { ...template, namespace: 'b' } }, 'v1alpha3')],
  [/did you mean muster.dev\/max-attempts/, opting('maxAttempts', '2')],
])('warns %s', (warning, document) => {
  expect(warningsOf(document)).toEqual([expect.stringMatching(warning)]);
});

it.each([
  [/^spec.clusterName: is missing/, old({ clusterName: undefined })],
  [/^spec.selector: is missing/, old({ selector: undefined })],
  [/^spec.selector: is empty/, old({ selector: {} })],
  [/values: is empty/, old({ selector: { matchExpressions: [{ key: 'a', operator: 'In' }] } })],
  [/cluster-name"\]: is "test", but clusterName/, old({ selector: { matchLabels: { [CLUSTER_NAME]: 'test' } } })],
  [/^spec.nodeStartupTimeout: is 29s, which is too short/, old({ nodeStartupTimeout: '29s' })],
  [/^spec.nodeStartupTimeout: is 0s, .*30s$/, old({ nodeStartupTimeout: '0s' }, 'v1alpha3')],
  [/^spec.checks.nodeStartupTimeoutSeconds: is 29s/, checks({ nodeStartupTimeoutSeconds: 29 })],
  [/^spec.maxUnhealthy: "3" .*remove the quotes/, old({ maxUnhealthy: '3' })],
  [/unhealthyLessThanOrEqualTo: "12.5%"/, trigger({ unhealthyLessThanOrEqualTo: '12.5%' })],
  [/^spec.unhealthyRange: "3-5" is not a range/, old({ unhealthyRange: '3-5' })],
  [/^spec.unhealthyRange: is a field of v1alpha4/, old({ unhealthyRange: '[3-5]' }, 'v1alpha3')],
  [/^spec.checks: is a field of v1beta2/, old({ checks: {} })],
  [/^spec.maxUnhealthy: .*spec.remediation.triggerIf/, check('v1beta2', { maxUnhealthy: 1 })],
  [/^spec.remediationTemplate.namespace: /, old({ remediationTemplate: { ...template, namespace: 'b' } })],
  [/^spec.unhealthyConditions: is empty/, old({ unhealthyConditions: [] }, 'v1alpha3')],
  [/^spec.unhealthyConditions: is missing/, check('v1alpha4', {})],
  [/Conditions: is empty/, checks({ unhealthyNodeConditions: [] })],
  [/Conditions: has 101 entries/, checks({ unhealthyNodeConditions: Array(101).fill(notReady) })],
  [/timeoutSeconds: is missing/, checks({ unhealthyNodeConditions: [notReady] })],
  [/timeoutSeconds: is -1/, checks({ unhealthyNodeConditions: [{ ...notReady, timeoutSeconds: -1 }] })],
  ...['Ready', 'Available', 'HealthCheckSucceeded', 'OwnerRemediated', 'ExternallyRemediated'].map((type) => [
    new RegExp(`type: "${type}" depends on`),
    checks(machineRule(type)),
  ]),
  [/^metadata.annotations\["muster.dev\/max-in-flight"\]: is 0/, opting('max-in-flight', '0')],
  [/at-least-one"\]: .*write true or false/, opting('at-least-one', 'yes')],
  [/^apiVersion: .*v1beta2, /, check('v1', {})],
])('refuses %s', (error, document) => {
  expect(errorsOf(document)).toEqual([expect.stringMatching(error)]);
});

it.each([
  ['runs', { metadata: { name: 'prod' } }, false],
  ['is paused', { metadata: { name: 'prod' }, spec: { paused: true } }, true],
  ['is missing', undefined, true],
])('follows a Cluster that %s', (_name, cluster, paused) => {
  expect(machineHealthCheckToPolicy(old(), cluster)).toMatchObject({ policy: { spec: { paused } }, errors: [] });
});

it.each([
  [{ 'cluster.x-k8s.io/paused': 'false' }, true],
  [{ 'cluster.x-k8s.io/paused': '', 'muster.dev/manage': 'false' }, true],
  [{ 'cluster.x-k8s.io/paused': '', 'muster.dev/manage': 'true' }, false],
])('with the annotations %j has paused %s', (annotations, paused) => {
  expect(accepted(check('v1beta2', {}, annotations)).spec).toMatchObject({ paused });
});

it('leaves Clusters, Machines and Nodes to Kubernetes', () => {
  const { apiVersion } = old();
  const items = [
    old(),
    { apiVersion, kind: 'Cluster' },
    { apiVersion, kind: 'Machine' },
    { apiVersion: 'v1', kind: 'Node' },
  ];
  const { manifests, notes, errors } = read(JSON.stringify({ kind: 'List', items }));
  expect([manifests.length, errors]).toEqual([1, []]);
  expect(notes).toEqual(Array(3).fill(expect.stringContaining('stays in Kubernetes')));
});

it('turns a damaged check into errors, or into a policy whose native form reads back the same', () => {
  const whole = [
    old({ maxUnhealthy: '40%', nodeStartupTimeout: '5m', remediationTemplate: template }),
    checks({ nodeStartupTimeoutSeconds: 30, ...machineRule('NodeReady') }),
    opting('max-attempts', '2'),
  ];
  fc.assert(
    fc.property(fc.oneof(...whole.map(damaged)), (document) => {
      const { manifests, errors, notes } = translate(document, { namespace: 'default' });
      expect(manifests.length + errors.length + notes.length).toBeGreaterThan(0);
      for (const { kind, resource } of manifests) expect(accepted(presentResource(kind, resource))).toEqual(resource);
    }),
    { seed: 1, numRuns: 200 },
  );
});
