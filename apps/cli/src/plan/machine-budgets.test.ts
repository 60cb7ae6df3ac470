import { evaluateBudget } from '@muster/domain/remediation';
import { expect, it } from 'vitest';
import { ago, cluster, machine, machineCheck, nodes, plan } from './test/objects.ts';

const fleet = (letters) => nodes(letters).flatMap((node) => [node, machine(node.metadata.name)]);
const most = (unhealthyLessThanOrEqualTo) => ({ remediation: { triggerIf: { unhealthyLessThanOrEqualTo } } });
const within = (unhealthyInRange) => ({
  remediation: { triggerIf: { unhealthyInRange, unhealthyLessThanOrEqualTo: 1 } },
});
const annotated = (key, value = '') => ({ metadata: { annotations: { [key]: value } } });

it.each([
  ['the default repairs all at once', {}, 'uuuu', true, 4],
  ['no targets count as 0', most(0), '', true, 0],
  ['a number allows as many', most(2), 'uuhh', true, 2],
  ['a number allows no more', most(2), 'uuuh', false, 0],
  ['40% of 7 allows 2', most('40%'), 'uuhhhhh', true, 2],
  ['40% of 7 does not allow 3', most('40%'), 'uuuhhhh', false, 0],
  ['33% of 3 allows none', most('33%'), 'uhh', false, 0],
  ['20% of 3 allows none', most('20%'), 'uhh', false, 0],
  [
    '20% of 3 allows one if asked to',
    { ...most('20%'), ...annotated('muster.dev/at-least-one', 'true') },
    'uhh',
    true,
    1,
  ],
  ['at least one is not two', { ...most('20%'), ...annotated('muster.dev/at-least-one', 'true') }, 'uuh', false, 0],
  ['pending targets count', most(1), 'uph', false, 0],
  ['a negative budget allows none', most(-1), 'uh', false, 0],
  ['a range is shut below its lower end', within('[2-3]'), 'uhhh', false, 0],
  ['a range replaces the budget at its lower end', within('[2-3]'), 'uphh', true, 1],
  ['a range is open at its upper end', within('[2-3]'), 'uuuh', true, 3],
  ['a range is shut above its upper end', within('[2-3]'), 'uuuu', false, 0],
  ['a reversed range allows none', within('[5-3]'), 'uuuuh', false, 0],
  ['an opted-in limit holds the rest back', annotated('muster.dev/max-in-flight', '2'), 'uuuu', true, 2],
  ['a paused check repairs nothing', annotated('cluster.x-k8s.io/paused', 'false'), 'uh', true, 0],
])('%s', (_name, check, letters, remediationAllowed, repairs) => {
  const named = (letter) => [...letters].flatMap((each, i) => (each === letter ? `n${i}` : []));
  expect(plan([machineCheck(check), cluster(), ...fleet(letters)]).summaries).toEqual([
    {
      namespace: 'default',
      name: 'workers',
      expected: letters.length,
      currentHealthy: named('h').length,
      remediationAllowed,
      unhealthy: named('u'),
      pending: named('p'),
      remediate: named('u').slice(0, repairs),
    },
  ]);
});

it('counts Machines that come and go, and says so', () => {
  const leaving = machine('n2', { metadata: { deletionTimestamp: ago(1) } });
  const coming = machine('new', { metadata: { creationTimestamp: ago(1) }, status: { nodeRef: undefined } });
  const objects = [machineCheck(most(1)), cluster(), ...fleet('ph'), nodes('hhh')[2], leaving, coming];
  expect(plan(objects)).toMatchObject({
    remediationAllowed: false,
    unhealthy: [],
    budget: expect.stringMatching(/^3 of 4 targets are not healthy \(2 not yet timed out, 1 .*leaving.*at most 1$/),
  });
});

it('has no complaint about a healthy fleet below its range', () => {
  const { targets, ...rest } = plan([machineCheck(within('[1-3]')), cluster(), ...fleet('hhh')]);
  expect(rest).toMatchObject({ remediationAllowed: false, warnings: [], problems: [] });
  expect(targets.flatMap(({ causes }) => causes)).toEqual([]);
});

it('judges as usual in a paused Cluster, and repairs nothing', () => {
  expect(plan([machineCheck(), cluster({ spec: { paused: true } }), ...fleet('uph')])).toMatchObject({
    currentHealthy: 1,
    remediationAllowed: true,
    unhealthy: ['n0'],
    remediate: [],
  });
});

it('repairs nothing without the Cluster', () => {
  const marked = machine('marked', annotated('cluster.x-k8s.io/remediate-machine'));
  expect(plan([machineCheck(), cluster({ metadata: { namespace: 'far' } }), ...fleet('u'), marked])).toMatchObject({
    unhealthy: ['marked'],
    remediate: [],
    problems: [expect.stringContaining('the Cluster default/prod is not given')],
  });
});

it.each([
  ['its owner does not replace', undefined, []],
  ['a template repairs', { templateRef: { apiVersion: 'example.com/v1', kind: 'FenceTemplate', name: 'a' } }, ['n0']],
])('%s a Machine that is being deleted', (_name, remediation, remediate) => {
  const leaving = machine('n0', { metadata: { deletionTimestamp: ago(1) } });
  expect(plan([machineCheck({ remediation }), cluster(), leaving, ...nodes('u')])).toMatchObject({
    unhealthy: ['n0'],
    remediate,
  });
});

it.each([
  [most(3), 'uphh', 1],
  [within('[1-4]'), 'uhhh', 3],
  [most(1), 'uuuh', 0],
])('%j leaves the fleet %s room for %i more to fail', (check, letters, left) => {
  const { policy, expected, currentHealthy, pending, unhealthy } = plan([
    machineCheck(check),
    cluster(),
    ...fleet(letters),
  ]);
  const counts = { expected, healthy: currentHealthy, pending: pending.length, unhealthy: unhealthy.length };
  expect(evaluateBudget(policy.spec, counts).left).toBe(left);
});
