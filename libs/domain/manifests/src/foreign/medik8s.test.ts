import { RemediationPolicySpec } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { nodeHealthCheckToPolicy, presentResource, translate } from '../index.ts';
import { damaged } from '../test/arbitraries.ts';
import { accepted, errorsOf, warningsOf } from '../test/documents.ts';

const template = (kind = 'RebootTemplate') => ({ apiVersion: 'example.com/v1', kind, name: 'a', namespace: 'ops' });
const check = (spec = {}, metadata = {}) => ({
  apiVersion: 'remediation.medik8s.io/v1alpha1',
  kind: 'NodeHealthCheck',
  metadata: { name: 'workers', ...metadata },
  spec: { selector: { matchLabels: { pool: 'a' } }, minHealthy: '51%', remediationTemplate: template(), ...spec },
});
const step = (order, kind, timeout = '60s') => ({ order, timeout, remediationTemplate: template(kind) });
const escalating = (...steps) => check({ remediationTemplate: undefined, escalatingRemediations: steps });
const most = (maxUnhealthy, spec = {}) => check({ minHealthy: undefined, maxUnhealthy, ...spec });

it('becomes a policy in the namespace that the caller names', () => {
  const { policy, warnings } = nodeHealthCheckToPolicy(check(), 'nodes');
  expect(warnings).toEqual([]);
  expect(policy).toMatchObject({ metadata: { namespace: 'nodes' }, status: { source: { namespace: '' } } });
  expect(policy.spec).toEqual(
    RemediationPolicySpec.create({
      selector: { matchLabels: { pool: 'a', 'muster.dev/kind': 'Node' } },
      unhealthyConditions: ['False', 'Unknown'].map((status) => ({ type: 'node/Ready', status, timeout: '5m' })),
      startupTimeout: '0s',
      steps: [{ template: template(), timeout: '0s' }],
      afterLastStep: 'wait',
      minHealthy: '51%',
      maxInFlight: 'unlimited',
      oneAtATime: ['control-plane', 'master'].map((role) => ({
        matchExpressions: [{ key: `node-role.kubernetes.io/${role}`, operator: 'Exists' }],
      })),
      exempt: [{ matchLabels: { 'remediation.medik8s.io/exclude-from-remediation': 'true' } }],
      maxAttempts: 'unlimited',
      backoff: '0s',
    }),
  );
});

it.each([
  [
    'steps in their order',
    escalating(step(5, 'B', '30m'), step(-1, 'A')),
    {
      steps: [
        { template: { kind: 'A' }, timeout: '1m' },
        { template: { kind: 'B' }, timeout: '30m' },
      ],
    },
  ],
  ['maxUnhealthy', most('49%'), { maxUnhealthy: '49%', minHealthy: '', rounding: 'up' }],
  ['a minHealthy of 0', check({ minHealthy: 0 }), { minHealthy: '0' }],
  ['a healthyDelay', check({ healthyDelay: '90s' }), { healthyDelay: '1m30s' }],
  ['a negative healthyDelay', check({ healthyDelay: '-1s' }), { healthyDelay: 'never' }],
  ['a healthyDelay with no value', check({ healthyDelay: null }), { healthyDelay: '' }],
  ['a storm cooldown', check({ stormCooldownDuration: '2m' }), { stormCooldown: '2m' }],
  ['a pause request', check({ pauseRequests: ['upgrade'] }), { paused: true }],
  ['an opt-in', check({}, { annotations: { 'muster.dev/max-in-flight': '2' } }), { maxInFlight: '2' }],
])('takes %s', (_name, document, spec) => {
  expect(accepted(document).spec).toMatchObject(spec);
  expect(warningsOf(document)).toEqual([]);
});

it.each([
  [/^spec.selector: .*every Node/, check({ selector: undefined })],
  [/^spec.selector: .*every Node/, check({ selector: {} }, { uid: 'stored' })],
  [/^spec.minHealthy: is missing, so it is 51%/, check({ minHealthy: undefined })],
  [/^spec.unhealthyConditions: .*nothing is ever repaired/, check({ unhealthyConditions: [] })],
  [/kind: .*multiple-templates-support/, escalating(step(1, 'A'), step(2, 'A'))],
  [/at-least-one"\]: has no effect/, check({}, { annotations: { 'muster.dev/at-least-one': 'true' } })],
])('warns %s', (warning, document) => {
  expect(warningsOf(document)).toEqual([expect.stringMatching(warning)]);
});

it.each([
  [/^spec.selector: is empty/, check({ selector: {} })],
  [/^spec.maxUnhealthy: does not go with minHealthy/, check({ maxUnhealthy: 1 })],
  [/^spec.minHealthy: .*at most 100%/, check({ minHealthy: '101%' })],
  [/^spec.minHealthy: .*remove the quotes/, check({ minHealthy: '3' })],
  [/^spec.maxUnhealthy: "-1"/, most(-1)],
  [
    /^spec.maxUnhealthy: .*use minHealthy/,
    most(1, { remediationTemplate: template('MachineDeletionRemediationTemplate') }),
  ],
  [/^spec.remediationTemplate: is missing/, escalating()],
  [/^spec.escalatingRemediations: does not go/, check({ escalatingRemediations: [step(1, 'A')] })],
  [/^spec.escalatingRemediations\[1\].order: /, escalating(step(1, 'A'), step(1, 'B'))],
  [/^spec.escalatingRemediations\[0\].timeout: .*too short/, escalating(step(1, 'A', '59s'))],
  [/^spec.healthyDelay: "-soon" is not a duration/, check({ healthyDelay: '-soon' })],
])('refuses %s', (error, document) => {
  expect(errorsOf(document)).toEqual([expect.stringMatching(error)]);
});

it('takes an unquoted False for a status', () => {
  const withStatus = (status) => check({ unhealthyConditions: [{ type: 'Ready', status, duration: '1m' }] });
  expect(accepted(withStatus(false))).toEqual(accepted(withStatus('False')));
});

it('turns a damaged check into errors, or into a policy whose native form reads back the same', () => {
  const whole = [escalating(step(1, 'A'), step(2, 'B')), most(2, { healthyDelay: '-1s', pauseRequests: ['a'] })];
  fc.assert(
    fc.property(fc.oneof(...whole.map(damaged)), (document) => {
      const { manifests, errors, notes } = translate(document, { namespace: 'default' });
      expect(manifests.length + errors.length + notes.length).toBeGreaterThan(0);
      for (const { kind, resource } of manifests) expect(accepted(presentResource(kind, resource))).toEqual(resource);
    }),
    { seed: 1, numRuns: 200 },
  );
});
