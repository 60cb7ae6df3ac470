import { onCleanup } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { installDefinitions, typeOf } from './crds.ts';
import { MACHINE_API_TYPES, VERSIONS } from './openshift-machines.ts';
import { conditionIn, listed, NODES, repairsOf, setReady, untilEvent } from './repairs.ts';
import { CORE } from './services.ts';

const [MACHINES, MACHINE_CHECKS] = MACHINE_API_TYPES;
const BUDGETS = typeOf('policy', ['v1'], 'PodDisruptionBudget');
const BINDINGS = typeOf('rbac.authorization.k8s.io', ['v1'], 'ClusterRoleBinding');
const ROLES = typeOf('rbac.authorization.k8s.io', ['v1'], 'ClusterRole');
const PODS = CORE('pods');
const ETCD = 'openshift-etcd';
const CONTROL_PLANE = { 'node-role.kubernetes.io/control-plane': '' };

export const GUARD_TYPES = [VERSIONS, BUDGETS, PODS];

export async function installOpenShift(kube) {
  await installDefinitions(kube, 'openshift', [VERSIONS]);
  await kube.api.create(CORE('namespaces'), { metadata: { name: ETCD } });
}

export function testGuards(lab, { createCheck, request, status, untilStatus, untilCondition }) {
  const create = ({ apiVersion, kind, plural }, metadata, spec = {}) =>
    lab.kube.api.create({ apiVersion, plural }, { apiVersion, kind, metadata, spec });
  const setStatus = (type, name, to) => lab.kube.api.patch(type, name, { status: to }, 'status');
  const annotate = (name, annotations) => lab.kube.api.patch(NODES, { name }, { metadata: { annotations } });
  const setProgressing = (to) =>
    setStatus(VERSIONS, { name: 'version' }, { conditions: [{ type: 'Progressing', status: to }] });
  const untilWaiting = (check, text) => lab.later(async () => (await status(check)).reason).toContain(text);
  const setPodReady = (name, to) => setStatus(PODS, name, { conditions: [{ type: 'Ready', status: to }] });

  async function createPod(metadata, nodeName, ready) {
    await create(PODS, metadata, { nodeName, containers: [{ name: 'main', image: 'none' }] });
    await setPodReady(metadata, ready);
  }

  /** Starts the bridge again without its rights on some resources. What it returns grants those on one. */
  async function restartWithout(withheld) {
    const { api } = lab.kube;
    const { rules } = await api.get(ROLES, { name: 'lab-muster-medik8s-observe' });
    const missing = new Set(withheld);
    const granted = () => ({ rules: rules.filter(({ resources }) => !missing.has(resources[0])) });
    const metadata = { name: 'too-few-rights' };
    await api.create(ROLES, { metadata, ...granted() });
    const roleRef = { apiGroup: ROLES.group, kind: ROLES.kind, ...metadata };
    await api.create(BINDINGS, { metadata, roleRef, subjects: [{ kind: 'User', name: 'alice' }] });
    onCleanup(() => Promise.all([api.delete(BINDINGS, metadata), api.delete(ROLES, metadata)]));
    await lab.bridge.stop();
    await lab.startBridge(['--adapters', 'medik8s'], { user: 'alice', ready: false });
    return (resource) => {
      missing.delete(resource);
      return api.patch(ROLES, metadata, granted());
    };
  }

  describe('the repair of a Node', () => {
    it('waits for an upgrade of the cluster, and then for that of an unhealthy Node, and says so', async () => {
      const config = (name) => `machineconfiguration.openshift.io/${name}Config`;
      await create(VERSIONS, { name: 'version' });
      await setProgressing('True');
      await createCheck('new');
      await setReady(lab.kube, 'new-0', 'Unknown');
      await untilEvent(lab.kube, 'new', 'RemediationSkipped', 'the cluster is being upgraded');
      expect((await lab.fleet.muster(['explain', 'new-0.node.east'])).stdout).toContain('being upgraded');

      await annotate('new-1', { [config('current')]: 'old', [config('desired')]: 'new' });
      await setReady(lab.kube, 'new-1', 'Unknown');
      await untilStatus('new', { healthyNodes: 1 });
      await setProgressing('False');
      await untilWaiting('new', 'the Node new-1 has yet to reach its desiredConfig');
      expect(await repairsOf(lab.fleet, 'new-0.node.east')).toEqual([]);

      await setReady(lab.kube, 'new-1', 'True');
      await lab.later(() => request('new-0')).toBeDefined();
    });

    it("waits while etcd needs it for its quorum, on kubeadm's pods or by OpenShift's budget", async () => {
      await createCheck('etcd', { labels: CONTROL_PLANE });
      const labels = { component: 'etcd', tier: 'control-plane' };
      for (const [index, ready] of ['True', 'True', 'False'].entries())
        await createPod({ namespace: 'kube-system', name: `etcd-${index}`, labels }, `etcd-${index}`, ready);
      await setReady(lab.kube, 'etcd-0', 'False');
      await untilWaiting('etcd', 'without it, 1 of 3 members would be ready');

      await create(VERSIONS, { name: 'version' });
      await untilWaiting('etcd', 'openshift-etcd has 0 PodDisruptionBudgets');
      const guard = { namespace: ETCD, name: 'guard', labels: { app: 'guard' } };
      await createPod(guard, 'etcd-0', 'True');
      const selector = { matchLabels: guard.labels };
      await create(BUDGETS, { namespace: ETCD, name: 'etcd-guard-pdb' }, { minAvailable: 2, selector });
      await untilWaiting('etcd', 'openshift-etcd/etcd-guard-pdb allows no disruption');
      expect(await repairsOf(lab.fleet, 'etcd-0.node.east')).toEqual([]);

      await setPodReady(guard, 'False');
      await lab.later(() => request('etcd-0')).toBeDefined();
    });

    it("is left to OpenShift's MachineHealthChecks, and is otherwise owned by the Machine too", async () => {
      const place = (name) => ({ namespace: 'default', name });
      const createMachineCheck = (name, type) =>
        create(MACHINE_CHECKS, place(name), { selector: {}, unhealthyConditions: [{ type, status: 'True' }] });
      await createMachineCheck('termination', 'Terminating');
      await createCheck('mapi');
      await createMachineCheck('custom', 'DiskPressure');
      await untilCondition('mapi', 'Disabled', { status: 'True', reason: 'ConflictingMachineHealthCheckDetected' });
      await annotate('mapi-0', { 'machine.openshift.io/machine': 'default/host-0' });
      await setReady(lab.kube, 'mapi-0', 'False');
      await untilStatus('mapi', {
        phase: 'Disabled',
        reason: expect.stringContaining('default/custom'),
        healthyNodes: 2,
      });
      expect(await repairsOf(lab.fleet, 'mapi-0.node.east')).toEqual([]);

      await lab.kube.api.delete(MACHINE_CHECKS, place('custom'));
      await untilEvent(lab.kube, 'mapi', 'RemediationSkipped', 'its Machine default/host-0 is missing', lab.later);
      const machine = await create(MACHINES, place('host-0'));
      await lab.later(() => request('mapi-0')).toBeDefined();
      expect((await request('mapi-0')).metadata.ownerReferences).toMatchObject([
        { kind: 'NodeHealthCheck', name: 'mapi' },
        { apiVersion: MACHINES.apiVersion, kind: 'Machine', uid: machine.metadata.uid, controller: false },
      ]);

      // The garbage collector would delete a request whose owner is in another namespace.
      await create(MACHINES, { namespace: ETCD, name: 'host-1' });
      await annotate('mapi-1', { 'machine.openshift.io/machine': `${ETCD}/host-1` });
      await setReady(lab.kube, 'mapi-1', 'False');
      await lab.later(() => request('mapi-1')).toBeDefined();
      expect((await request('mapi-1')).metadata.ownerReferences).toMatchObject([{ kind: 'NodeHealthCheck' }]);
    });

    it('waits, and says why, while a guard cannot read its facts', async () => {
      await createCheck('blind', { labels: CONTROL_PLANE, annotations: {} });
      const inDoubt = async () =>
        conditionIn((await listed(lab.fleet, 'remediationpolicies'))[0]?.status.conditions, 'InDoubt')?.message;
      const reasons = {
        clusterversions: 'cannot tell whether the cluster is being upgraded',
        poddisruptionbudgets: "etcd's quorum cannot be checked",
        machinehealthchecks: 'cannot tell whether a MachineHealthCheck repairs it',
      };
      const grant = await restartWithout(Object.keys(reasons));
      await setReady(lab.kube, 'blind-0', 'False');
      for (const [resource, reason] of Object.entries(reasons)) {
        await lab.later(inDoubt).toMatch(new RegExp(`${reason}.*${resource}.* is forbidden`));
        expect(await repairsOf(lab.fleet, 'blind-0.node.east')).toEqual([]);
        await grant(resource);
      }
      await lab.later(() => repairsOf(lab.fleet, 'blind-0.node.east')).toHaveLength(1);
    });
  });
}
