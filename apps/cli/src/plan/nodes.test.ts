import { expect, it } from 'vitest';
import { ago, cluster, CLUSTER_NAME, condition, machine, node, nodes, NOW, plan } from './test/objects.ts';

const check = (spec = {}) => ({
  apiVersion: 'remediation.medik8s.io/v1alpha1',
  kind: 'NodeHealthCheck',
  metadata: { name: 'workers' },
  spec: {
    selector: { matchLabels: { pool: 'a' } },
    remediationTemplate: { apiVersion: 'example.com/v1', kind: 'RebootTemplate', name: 'a' },
    ...spec,
  },
});
const always = check({ minHealthy: 0 });
const down = (name, labels = {}) => node(name, [condition('Ready', 'False')], { labels: { pool: 'a', ...labels } });

it.each([
  ['51% of 4 is 3', { minHealthy: '51%' }, 'uhhh', true, 1],
  ['51% of 4 is more than 2', { minHealthy: '51%' }, 'uuhh', false, 0],
  ['no budget is 51%', {}, 'uuhh', false, 0],
  ['a number needs as many', { minHealthy: 2 }, 'uuhh', true, 2],
  ['a pending Node is not healthy', { minHealthy: 2 }, 'uuph', false, 0],
  ['more healthy Nodes than there are is never met', { minHealthy: 5 }, 'uhh', false, 0],
  ['maxUnhealthy rounds up', { maxUnhealthy: '34%' }, 'uuh', true, 2],
  ['maxUnhealthy allows no more', { maxUnhealthy: '33%' }, 'uuh', false, 0],
  ['maxUnhealthy may exceed the Nodes', { maxUnhealthy: 5 }, 'uu', true, 2],
  ['a pause request stops repairs and keeps the counts', { minHealthy: 1, pauseRequests: ['upgrade'] }, 'uh', true, 0],
  ['a storm cooldown needs a storm', { minHealthy: 1, stormCooldownDuration: '1h' }, 'uh', true, 1],
])('%s', (_name, spec, letters, remediationAllowed, repairs) => {
  const named = (letter) => [...letters].flatMap((each, i) => (each === letter ? `n${i}` : []));
  expect(plan([check(spec), ...nodes(letters)]).summaries).toEqual([
    {
      namespace: '',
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

it.each(['False', 'Unknown'])('allows Ready to be %s for 300 s by default', (status) => {
  const objects = [always, node('n', [condition('Ready', status, 300)])];
  expect(plan(objects)).toMatchObject({ pending: ['n'], unhealthy: [] });
  expect(plan(objects, NOW + 1)).toMatchObject({ pending: [], unhealthy: ['n'] });
});

it('goes by its rules alone', () => {
  const leaving = node('leaving', undefined, { deletionTimestamp: ago(1) });
  expect(plan([always, node('silent', []), leaving])).toMatchObject({ expected: 2, currentHealthy: 2 });
});

it('selects only Nodes, and all of them without a selector', () => {
  const objects = [down('a'), down('b', { pool: 'b' }), cluster(), machine('a')];
  expect(plan([always, ...objects]).unhealthy).toEqual(['a']);
  expect(plan([check({ selector: undefined, minHealthy: 0 }), ...objects]).unhealthy).toEqual(['a', 'b']);
});

it('counts and lists an excluded Node, and does not repair it', () => {
  const labelled = ['true', 'yes'].map((value) =>
    down(value, { 'remediation.medik8s.io/exclude-from-remediation': value }),
  );
  expect(plan([always, ...labelled])).toMatchObject({ expected: 2, unhealthy: ['true', 'yes'], remediate: ['yes'] });
});

it('repairs one Node of the control plane at a time', () => {
  const role = (name) => ({ [`node-role.kubernetes.io/${name}`]: '' });
  const objects = [always, down('a', role('control-plane')), down('b', role('master')), down('c'), down('d')];
  expect(plan(objects).remediate).toEqual(['a', 'c', 'd']);
});

it('warns of Nodes from several clusters', () => {
  const both = ['prod', 'test'].map((name) => node('n', undefined, { annotations: { [CLUSTER_NAME]: name } }));
  expect(plan([always, ...both]).problems).toEqual([expect.stringContaining('Nodes of 2 clusters')]);
});
