import { beforeEach, describe, expect, it } from 'vitest';
import { typeOf } from './crds.ts';
import { HANDED_OVER, MANAGED, PAUSED } from './machines.ts';
import {
  ago,
  createNode,
  createObject,
  endpointOf,
  NODES,
  policyOf,
  repairsOf,
  setReady,
  templateRef,
  untilEvent,
  writesOf,
} from './repairs.ts';
import { metricOf } from './services.ts';

const GROUP = 'machine.openshift.io';
export const MACHINE_API_TYPES = ['Machine', 'MachineHealthCheck'].map((kind) => typeOf(GROUP, ['v1beta1'], kind));
const [MACHINES, CHECKS] = MACHINE_API_TYPES;
export const VERSIONS = { ...typeOf('config.openshift.io', ['v1'], 'ClusterVersion'), scope: 'Cluster' };
const POWER_CYCLE = 'host.metal3.io/external-remediation';
const place = (name) => ({ namespace: 'default', name });

export function testOpenShiftMachines(lab) {
  let api, bridge;
  const machine = (name) => api.get(MACHINES, place(name));
  const setStatus = (type, name, status) => api.patch(type, place(name), { status }, 'status');
  const annotate = (type, name, annotations) => api.patch(type, place(name), { metadata: { annotations } });
  const untilStatus = (name, wanted) =>
    expect.poll(async () => (await api.get(CHECKS, place(name))).status).toMatchObject(wanted);
  const isDeleted = async (name) => (await machine(name)).metadata.deletionTimestamp !== undefined;
  const latestRepair = async (name) => (await repairsOf(lab.fleet, `${name}.east`)).at(-1)?.status;
  const create = ({ apiVersion, kind, plural }, metadata, spec) =>
    api.create({ apiVersion, plural }, { apiVersion, kind, metadata, spec });

  /** As in OpenShift, a MachineSet controls it, and a finalizer holds it while it is drained. */
  async function addMachine(name, metadata = {}) {
    const [pool] = name.split('-');
    const owner = { apiVersion: MACHINES.apiVersion, kind: 'MachineSet', name: pool, uid: pool };
    const ownerReferences = [{ ...owner, controller: true, blockOwnerDeletion: true }];
    const finalizers = [`machine.${GROUP}`];
    await createNode(lab.kube, name);
    await create(MACHINES, { ...place(name), labels: { pool }, ownerReferences, finalizers, ...metadata }, {});
    await setStatus(MACHINES, name, { phase: 'Running', nodeRef: { name }, lastUpdated: ago(3600) });
  }

  const addCheck = (pool, annotations, spec = {}) =>
    create(
      CHECKS,
      { ...place(pool), annotations },
      {
        selector: { matchLabels: { pool } },
        unhealthyConditions: [{ type: 'Ready', status: 'Unknown', timeout: '4m' }],
        ...spec,
      },
    );

  describe("OpenShift's MachineHealthChecks", () => {
    beforeEach(async () => {
      ({ api } = lab.kube);
      await lab.bridge.stop();
      bridge = await lab.startBridge(['--adapters', 'machine-api']);
    });

    it('are observed, handed over to have Machines deleted within the budget, and given back', async () => {
      await Promise.all(['compute-0', 'compute-1', 'compute-2'].map((name) => addMachine(name)));
      await addCheck('compute', {}, { maxUnhealthy: 1 });
      await setStatus(CHECKS, 'compute', { expectedMachines: 3, currentHealthy: 3 });
      await setReady(lab.kube, 'compute-0', 'Unknown');
      await expect.poll(() => latestRepair('compute-0')).toMatchObject({ outcome: 'dry-run' });
      await expect.poll(() => metricOf(bridge, 'muster_kube_disagreements')).toBe(1);
      await setStatus(CHECKS, 'compute', { currentHealthy: 2 });
      await expect.poll(() => metricOf(bridge, 'muster_kube_disagreements')).toBe(0);
      expect(await writesOf(bridge)).toBe(0);

      await annotate(CHECKS, 'compute', MANAGED);
      await untilEvent(lab.kube, 'compute', 'NotHandedOver');
      await setReady(lab.kube, 'compute-1', 'Unknown', 0);
      await lab.untilState('compute-1', 'unready');
      await annotate(CHECKS, 'compute', PAUSED);
      const shut = { type: 'RemediationAllowed', status: 'False', reason: 'TooManyUnhealthy', severity: 'Warning' };
      await untilStatus('compute', { currentHealthy: 1, remediationsAllowed: 0, conditions: [shut] });
      await untilEvent(lab.kube, 'compute', 'RemediationRestricted');
      await untilEvent(lab.kube, 'compute-1', 'DetectedUnhealthy');
      expect(await isDeleted('compute-0')).toBe(false);

      await setReady(lab.kube, 'compute-1', 'True');
      await untilEvent(lab.kube, 'compute-0', 'MachineDeleted', 'node/Ready is Unknown');
      expect(await isDeleted('compute-0')).toBe(true);
      await expect.poll(() => latestRepair('compute-0')).toMatchObject({ steps: [{ state: 'accepted' }] });
      await api.patch(MACHINES, place('compute-0'), { metadata: { finalizers: null } });
      await expect.poll(() => latestRepair('compute-0')).toMatchObject({ outcome: 'replaced' });
      await untilStatus('compute', { expectedMachines: 2, remediationsAllowed: 1, conditions: [{ status: 'True' }] });

      await annotate(CHECKS, 'compute', { 'muster.dev/manage': null, 'cluster.x-k8s.io/paused': null });
      await lab.untilPolicy('compute', { dryRun: true });
      await api.delete(NODES, { name: 'compute-2' });
      await expect.poll(() => latestRepair('compute-2')).toMatchObject({ outcome: 'dry-run' });
      expect(await isDeleted('compute-2')).toBe(false);
    });

    it('spare a Machine until a controller would replace it, and then until an upgrade is over', async () => {
      const setProgressing = (status) =>
        api.patch(
          VERSIONS,
          { name: 'version' },
          { status: { conditions: [{ type: 'Progressing', status }] } },
          'status',
        );
      await create(VERSIONS, { name: 'version' }, {});
      await setProgressing('True');
      await addMachine('lone-0', { ownerReferences: [] });
      await addCheck('lone', HANDED_OVER);
      await api.delete(NODES, { name: 'lone-0' });
      await untilEvent(lab.kube, 'lone-0', 'SkippedNoController');
      expect(await latestRepair('lone-0')).toBeUndefined();
      const owner = {
        apiVersion: MACHINES.apiVersion,
        kind: 'MachineSet',
        name: 'lone',
        uid: 'lone',
        controller: true,
      };
      await api.patch(MACHINES, place('lone-0'), { metadata: { ownerReferences: [owner] } });
      await expect
        .poll(async () => (await policyOf(lab.fleet, 'lone.east')).status.conditions)
        .toContainEqual(expect.objectContaining({ message: expect.stringContaining('is being upgraded') }));
      expect((await lab.fleet.muster(['explain', 'lone-0.east'])).stdout).toContain('is being upgraded');
      expect(await isDeleted('lone-0')).toBe(false);
      await setProgressing('False');
      await lab.later(() => isDeleted('lone-0')).toBe(true);
    });

    it('have bare metal power-cycled, again if that did not help, and deleted once it has failed', async () => {
      const untilAsked = () => lab.later(async () => (await machine('metal-0')).metadata.annotations?.[POWER_CYCLE]);
      await addMachine('metal-0');
      await addCheck('metal', { ...HANDED_OVER, [`${GROUP}/remediation-strategy`]: 'external-baremetal' });
      await setReady(lab.kube, 'metal-0', 'Unknown');
      await untilAsked().toBe('');
      await expect.poll(() => latestRepair('metal-0')).toMatchObject({ steps: [{ state: 'accepted' }] });
      await annotate(MACHINES, 'metal-0', { [POWER_CYCLE]: null });
      await untilAsked().toBe('');
      expect(await isDeleted('metal-0')).toBe(false);
      await setStatus(MACHINES, 'metal-0', { phase: 'Failed' });
      await expect.poll(() => isDeleted('metal-0')).toBe(true);
    });

    it("make requests in OpenShift's form, and take over those that it made", async () => {
      const request = (name) => api.get(endpointOf('Reboot'), place(name));
      const annotations = { [`${GROUP}/cloned-from-name`]: 'any' };
      await Promise.all(['fence-0', 'fence-1'].map((name) => addMachine(name)));
      await Promise.all(['fence-0', 'fence-1'].map((name) => setReady(lab.kube, name, 'Unknown')));
      const { apiVersion, kind, metadata } = await machine('fence-0');
      const ownerReferences = [{ apiVersion, kind, name: 'fence-0', uid: metadata.uid }];
      const theirs = await createObject(lab.kube, 'Reboot', { ...place('fence-0'), annotations, ownerReferences });
      await addCheck('fence', HANDED_OVER, { remediationTemplate: templateRef('Reboot', 'any') });
      await expect
        .poll(() => request('fence-1'))
        .toMatchObject({
          spec: { force: true },
          metadata: {
            annotations: { ...annotations, [`${GROUP}/cloned-from-groupkind`]: 'RebootTemplate.fence.example' },
            ownerReferences: [{ apiVersion, kind, name: 'fence-1' }],
          },
        });
      expect([await request('fence-0'), await isDeleted('fence-1')]).toEqual([theirs, false]);
      await Promise.all(['fence-0', 'fence-1'].map((name) => setReady(lab.kube, name, 'True')));
      await expect.poll(() => Promise.all(['fence-0', 'fence-1'].map(request))).toEqual([undefined, undefined]);
    });
  });
}
