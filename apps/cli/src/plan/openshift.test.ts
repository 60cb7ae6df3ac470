import { expect, it } from 'vitest';
import { ago, cluster, condition, LONG, machine as clusterApiMachine, node, plan } from './test/objects.ts';

const apiVersion = 'machine.openshift.io/v1beta1';
const BARE_METAL = { 'machine.openshift.io/remediation-strategy': 'external-baremetal' };
const UNOWNED = { ownerReferences: [{ kind: 'ConfigMap' }] };
const NO_NODE = { nodeRef: undefined };

const check = (annotations = {}) => ({
  apiVersion,
  kind: 'MachineHealthCheck',
  metadata: { name: 'all', annotations },
  spec: { selector: {}, unhealthyConditions: [{ type: 'Ready', status: 'Unknown', timeout: '4m' }] },
});
const machine = ({ metadata = {}, status = {} } = {}) => ({
  apiVersion,
  kind: 'Machine',
  metadata: { name: 'm', creationTimestamp: ago(LONG), ownerReferences: [{ controller: true }], ...metadata },
  status: { phase: 'Running', nodeRef: { name: 'n' }, lastUpdated: ago(LONG), ...status },
});

it.each([
  ['has a ready Node', { silent: 0 }, 'healthy', false],
  ['has been silent for the timeout', { silent: 240 }, 'pending', false],
  ['has been silent for longer', {}, 'unhealthy', true],
  ['has lost its Node', { status: { nodeRef: { name: 'gone' } } }, 'unhealthy', true],
  ['has failed', { silent: 0, status: { phase: 'Failed' } }, 'unhealthy', true],
  ['has waited 10m for a Node', { status: { ...NO_NODE, lastUpdated: ago(600) } }, 'pending', false],
  ['has waited longer', { status: { ...NO_NODE, lastUpdated: ago(601) } }, 'unhealthy', true],
  ['was never taken up', { status: { ...NO_NODE, lastUpdated: undefined } }, 'unsettled', false],
  ['is being deleted', { metadata: { deletionTimestamp: ago(1) } }, 'unhealthy', false],
  ['has no controller', { metadata: UNOWNED }, 'unhealthy', false],
  ['is bare metal without one', { metadata: UNOWNED, on: BARE_METAL }, 'unhealthy', true],
  ['is that and has failed', { metadata: UNOWNED, on: BARE_METAL, status: { phase: 'Failed' } }, 'unhealthy', false],
  ['has a paused check', { on: { 'cluster.x-k8s.io/paused': '' } }, 'unhealthy', false],
])('plans for an OpenShift Machine that %s', (_name, { silent = 241, on, ...own }, standing, remediate) => {
  const { targets } = plan([
    check(on),
    machine(own),
    node('n', [condition('Ready', silent ? 'Unknown' : 'True', silent)]),
  ]);
  expect(targets).toMatchObject([{ name: 'm', standing, remediate }]);
});

it("needs no Cluster, and leaves out Cluster API's Machines", () => {
  const objects = [check(), machine(), node('n'), cluster(), clusterApiMachine('other'), node('other')];
  expect(plan(objects)).toMatchObject({ expected: 1, currentHealthy: 1, problems: [], notes: [] });
});

it('warns if the Nodes were left out', () => {
  expect(plan([check(), machine()]).problems).toEqual([expect.stringContaining('oc get nodes')]);
});
