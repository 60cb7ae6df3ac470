import { expect, it } from 'vitest';
import {
  isUpdating,
  kubeadmQuorumBlockingReason,
  openShiftQuorumBlockingReason,
  upgradeBlockingReason,
} from './guard-rules.ts';
import { CURRENT_CONFIG, DESIRED_CONFIG } from './types.ts';

const saying = (type, status) => ({ conditions: status && [{ type, status }] });
const pod = (nodeName, ready, app = 'guard') => ({
  metadata: { labels: { app } },
  spec: { nodeName },
  status: saying('Ready', ready),
});
const budget = (disruptionsAllowed, selector = { matchLabels: { app: 'guard' } }) => ({
  metadata: { namespace: 'openshift-etcd', name: 'etcd-guard-pdb' },
  spec: { selector },
  status: { disruptionsAllowed },
});
const NEEDED = expect.stringContaining('etcd needs it for its quorum');

it.each([
  { name: 'is progressing', status: saying('Progressing', 'True'), want: expect.stringContaining('being upgraded') },
  { name: 'is not progressing', status: saying('Progressing', 'False'), want: undefined },
  { name: 'is only available', status: saying('Available', 'True'), want: undefined },
  { name: 'has no status', status: undefined, want: undefined },
])('a ClusterVersion that $name', ({ status, want }) => {
  expect(upgradeBlockingReason([{ metadata: { name: 'version' }, status }])).toEqual(want);
});

it.each([
  { current: 'a', desired: 'b', want: true },
  { current: undefined, desired: 'b', want: true },
  { current: 'a', desired: 'a', want: false },
  { current: 'a', desired: '', want: false },
  { current: undefined, desired: undefined, want: false },
])('a Node with the configuration $current that should have $desired', ({ current, desired, want }) => {
  expect(isUpdating({ metadata: { annotations: { [CURRENT_CONFIG]: current, [DESIRED_CONFIG]: desired } } })).toBe(
    want,
  );
});

it.each([
  { name: 'a disruption is allowed', budgets: [budget(1)], want: undefined },
  { name: 'none is, and its guard is ready', want: NEEDED },
  { name: 'the budget has no count yet', budgets: [budget(undefined)], want: NEEDED },
  { name: 'its guard may be ready', pods: [pod('a', 'Unknown')], want: NEEDED },
  { name: 'its guard is not ready', pods: [pod('a', 'False'), pod('b', 'True')], want: undefined },
  { name: 'its guard has not started', pods: [pod('a', undefined)], want: undefined },
  { name: 'it has only other pods', pods: [pod('a', 'True', 'installer')], want: undefined },
  {
    name: 'the budget selects its guard by an expression',
    budgets: [budget(0, { matchExpressions: [{ key: 'app', operator: 'Exists' }] })],
    want: NEEDED,
  },
  { name: 'there is no budget', budgets: [], want: expect.stringContaining('has 0 PodDisruptionBudgets') },
  { name: 'there are two', budgets: [budget(1), budget(1)], want: expect.stringContaining('cannot be checked') },
])("OpenShift's quorum, where $name", ({ budgets = [budget(0)], pods = [pod('a', 'True')], want }) => {
  expect(openShiftQuorumBlockingReason('a', budgets, pods)).toEqual(want);
});

it.each([
  { own: 'True', others: ['True', 'True'], want: undefined },
  { own: 'True', others: ['True', 'False'], want: NEEDED },
  { own: 'Unknown', others: ['True', 'Unknown'], want: NEEDED },
  { own: 'False', others: ['True', 'False'], want: undefined },
  { own: 'True', others: ['True', 'True', 'False'], want: NEEDED },
  { own: 'True', others: ['True', 'True', 'True', 'False'], want: undefined },
  { own: 'True', others: [], want: NEEDED },
  { own: undefined, others: [], want: undefined },
])("kubeadm's quorum, where its member's Ready is $own and the others' $others", ({ own, others, want }) => {
  const members = [...(own ? [pod('a', own)] : []), ...others.map((ready, index) => pod(`n${index}`, ready))];
  expect(kubeadmQuorumBlockingReason('a', members)).toEqual(want);
});
