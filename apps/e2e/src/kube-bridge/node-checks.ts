import { beforeEach, describe, expect, it } from 'vitest';
import { typeOf } from './crds.ts';
import { MANAGED } from './machines.ts';
import { testGuards } from './node-guards.ts';
import { testHandOver } from './node-hand-over.ts';
import { testNativePolicies } from './node-policies.ts';
import {
  conditionIn,
  createNode,
  createObject,
  endpointOf,
  metricsOf,
  NODES,
  repairsOf,
  setReady,
  templateRef,
  TIMED_OUT,
  untilEvent,
  writesOf,
} from './repairs.ts';

export const NHC = { ...typeOf('remediation.medik8s.io', ['v1alpha1'], 'NodeHealthCheck'), scope: 'Cluster' };
const LEASES = typeOf('coordination.k8s.io', ['v1'], 'Lease');
const place = (name) => ({ namespace: 'default', name });
const ref = (kind, name = 'any') => ({ ...templateRef(kind, name), namespace: 'default' });

export function testNodes(lab) {
  let kube, fleet, bridge;
  const request = (node, kind = 'Reboot') => kube.api.get(endpointOf(kind), place(node));
  const untilRequested = (node, kind) => expect.poll(() => request(node, kind)).toBeDefined();
  const untilRemoved = (node, kind) => expect.poll(() => request(node, kind)).toBeUndefined();
  const leasePlace = (node) => ({ namespace: 'medik8s-leases', name: `node-${node}` });
  const lease = (node) => kube.api.get(LEASES, leasePlace(node));
  const status = async (name) => (await kube.api.get(NHC, { name })).status;
  const untilStatus = (name, wanted) => expect.poll(() => status(name)).toMatchObject(wanted);
  const untilCondition = (name, type, wanted) =>
    expect.poll(async () => conditionIn((await status(name))?.conditions, type)).toMatchObject(wanted);
  const setConditions = (node, wanted) => {
    const conditions = Object.entries(wanted).map(([type, value]) => ({ type, status: value }));
    return kube.api.patch(endpointOf('Reboot'), place(node), { status: { conditions } }, 'status');
  };
  const untilStep = (node, wanted) =>
    expect
      .poll(async () => (await repairsOf(fleet, `${node}.node.east`))[0]?.status.steps.at(-1))
      .toMatchObject(wanted);

  const createPool = (pool, labels = {}) =>
    Promise.all([0, 1, 2].map((index) => createNode(kube, `${pool}-${index}`, { labels: { pool, ...labels } })));

  async function createCheck(name, { labels, annotations = MANAGED, ...spec } = {}) {
    await createPool(name, labels);
    await kube.api.create(NHC, {
      apiVersion: NHC.apiVersion,
      kind: NHC.kind,
      metadata: { name, annotations },
      spec: {
        selector: { matchLabels: { pool: name } },
        minHealthy: 1,
        ...(!spec.escalatingRemediations && { remediationTemplate: ref('Reboot') }),
        ...spec,
      },
    });
    if (annotations === MANAGED) await untilStatus(name, { healthyNodes: 3 });
  }

  beforeEach(() => void ({ kube, fleet, bridge } = lab));

  describe('a NodeHealthCheck', () => {
    it('is only observed until it is managed, and a differing verdict shows', async () => {
      await createCheck('seen', { annotations: {} });
      await kube.api.patch(
        NHC,
        { name: 'seen' },
        { status: { observedNodes: 3, unhealthyNodes: [{ name: 'seen-1' }] } },
        'status',
      );
      await setReady(kube, 'seen-0', 'False');
      await expect.poll(() => repairsOf(fleet, 'seen-0.node.east')).toMatchObject([{ status: { outcome: 'dry-run' } }]);
      await expect.poll(() => metricsOf(bridge)).toMatch(/muster_kube_disagreements{.*medik8s.*} 2/);
      expect((await fleet.muster(['explain', 'seen-1.node.east'])).stdout).toContain(
        'own controller finds it unhealthy',
      );
      expect(await writesOf(bridge)).toBe(0);

      await kube.api.patch(NHC, { name: 'seen' }, { metadata: { annotations: MANAGED } });
      await untilRequested('seen-0');
      await expect.poll(() => metricsOf(bridge)).toMatch(/muster_kube_disagreements{.*medik8s.*} 0/);
    });

    it('follows the requests that exist when Nodes are deleted', async () => {
      await createCheck('gone');
      for (const node of ['gone-0', 'gone-1']) await setReady(kube, node, 'False');
      await Promise.all([untilRequested('gone-0'), untilRequested('gone-1')]);
      await setConditions('gone-0', { PermanentNodeDeletionExpected: 'True' });
      await bridge.stop();
      for (const name of ['gone-0', 'gone-1']) await kube.api.delete(NODES, { name });
      await bridge.restart();
      await untilStatus('gone', { observedNodes: 1, unhealthyNodes: [{ name: 'gone-0' }] });
      expect(await request('gone-1')).toBeUndefined();

      await kube.api.delete(endpointOf('Reboot'), place('gone-0'));
      await untilStatus('gone', { phase: 'Enabled' });
    });

    it('makes a request under a lease, keeps it while the Node is pending, and removes both on recovery', async () => {
      await createCheck('one');
      await setReady(kube, 'one-0', 'Unknown');
      await untilStatus('one', {
        phase: 'Remediating',
        observedNodes: 3,
        healthyNodes: 2,
        unhealthyNodes: [{ name: 'one-0', remediations: [{ resource: { kind: 'Reboot' }, templateName: 'any' }] }],
      });
      const made = await request('one-0');
      expect(made).toMatchObject({
        spec: { force: true },
        metadata: {
          labels: { 'app.kubernetes.io/part-of': 'node-healthcheck-controller' },
          annotations: { 'remediation.medik8s.io/node-name': 'one-0' },
          ownerReferences: [{ kind: 'NodeHealthCheck', name: 'one', controller: false }],
        },
      });
      expect((await lease('one-0')).spec).toMatchObject({
        holderIdentity: 'NodeHealthCheck-one',
        leaseDurationSeconds: 660,
      });
      await untilEvent(kube, 'one', 'RemediationCreated');

      await setReady(kube, 'one-0', 'False', 0);
      await setReady(kube, 'one-1', 'False', 0);
      await untilStatus('one', { healthyNodes: 1 });
      expect(await request('one-0')).toEqual(made);

      await setReady(kube, 'one-0', 'True');
      await untilStatus('one', { phase: 'Enabled', healthyNodes: 2 });
      expect((await status('one')).unhealthyNodes).toBeUndefined();
      expect(await request('one-0')).toBeUndefined();
      await expect.poll(() => lease('one-0')).toBeUndefined();
    });

    it('escalates in order when a request fails, and keeps the earlier one until recovery', async () => {
      const escalatingRemediations = [
        { order: 2, timeout: '2m', remediationTemplate: ref('Wipe') },
        { order: 1, timeout: '1m', remediationTemplate: ref('Reboot') },
      ];
      await createCheck('up', { escalatingRemediations });
      await setReady(kube, 'up-0', 'False');
      await untilRequested('up-0');
      expect(await request('up-0', 'Wipe')).toBeUndefined();
      await setConditions('up-0', { Succeeded: 'False' });
      await untilRequested('up-0', 'Wipe');
      expect((await request('up-0')).metadata.annotations).toHaveProperty([TIMED_OUT]);
      await untilStatus('up', { unhealthyNodes: [{ remediations: [{ timedOut: expect.any(String) }, {}] }] });
      expect((await lease('up-0')).spec.leaseDurationSeconds).toBe(180);

      await kube.api.patch(
        endpointOf('Wipe'),
        place('up-0'),
        { status: { conditions: [{ type: 'Succeeded', status: 'False' }] } },
        'status',
      );
      await untilEvent(kube, 'up', 'NoTemplateLeft');
      await setReady(kube, 'up-0', 'True');
      await Promise.all([untilRemoved('up-0'), untilRemoved('up-0', 'Wipe')]);
    });

    it('neither makes nor removes a request while it is paused, and still counts', async () => {
      await createCheck('rest');
      await setReady(kube, 'rest-0', 'False');
      await untilRequested('rest-0');
      await kube.api.patch(NHC, { name: 'rest' }, { spec: { pauseRequests: ['upgrade'] } });
      await untilStatus('rest', { phase: 'Paused' });
      await setReady(kube, 'rest-0', 'True');
      await setReady(kube, 'rest-1', 'False');
      await untilStatus('rest', { observedNodes: 3, healthyNodes: 1, unhealthyNodes: [{}, { name: 'rest-1' }] });
      expect([await request('rest-0'), await request('rest-1')]).toEqual([expect.anything(), undefined]);

      await kube.api.patch(NHC, { name: 'rest' }, { spec: { pauseRequests: null } });
      await Promise.all([untilRemoved('rest-0'), untilRequested('rest-1')]);
    });

    it('repairs one control-plane Node at a time, until its request is really gone', async () => {
      await createCheck('cp', { labels: { 'node-role.kubernetes.io/control-plane': '' } });
      await setReady(kube, 'cp-0', 'False');
      await untilRequested('cp-0');
      const held = await kube.api.patch(endpointOf('Reboot'), place('cp-0'), {
        metadata: { finalizers: ['fence.example/hold'] },
      });
      expect(held.metadata.labels).toHaveProperty(['remediation.medik8s.io/isControlPlaneNode']);
      await setReady(kube, 'cp-1', 'False');
      await untilStatus('cp', { healthyNodes: 1 });
      await setReady(kube, 'cp-0', 'True');
      await untilEvent(kube, 'cp', 'RemediationSkipped', 'the control-plane Node cp-0 is being repaired');
      expect(await request('cp-1')).toBeUndefined();
      expect(await status('cp')).toMatchObject({ healthyNodes: 1 });

      await kube.api.patch(endpointOf('Reboot'), place('cp-0'), { metadata: { finalizers: null } });
      await lab.later(() => request('cp-1')).toBeDefined();
    });

    it('does not count a Node as healthy while a finalizer holds its request', async () => {
      const hold = (finalizers) => kube.api.patch(endpointOf('Reboot'), place('held-0'), { metadata: { finalizers } });
      await createCheck('held', { minHealthy: 2 });
      await setReady(kube, 'held-0', 'False');
      await untilRequested('held-0');
      await hold(['fence.example/hold']);
      await setReady(kube, 'held-0', 'True');
      await expect.poll(() => request('held-0')).toHaveProperty('metadata.deletionTimestamp');
      await setReady(kube, 'held-1', 'False');
      await untilEvent(
        kube,
        'held',
        'RemediationSkipped',
        'only 1 of 3 Nodes are healthy until the request for held-0',
      );
      expect(await repairsOf(fleet, 'held-1.node.east')).toEqual([]);
      await hold(null);
      await lab.later(() => request('held-1')).toBeDefined();
    });

    it("waits for another's lease, and never touches another's request", async () => {
      await createCheck('busy');
      const spec = {
        holderIdentity: 'maintenance',
        leaseDurationSeconds: 3600,
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      };
      // The bridge makes the namespace with its first lease, which may not have come yet.
      const namespace = { metadata: { name: 'medik8s-leases' } };
      await kube.api.create({ apiVersion: 'v1', plural: 'namespaces' }, namespace).catch(() => undefined);
      await kube.api.create(LEASES, { metadata: leasePlace('busy-0'), spec });
      const foreign = await createObject(kube, 'Reboot', place('busy-1'));
      for (const node of ['busy-0', 'busy-1']) await setReady(kube, node, 'False');
      await untilStep('busy-0', { message: 'maintenance holds the Lease medik8s-leases/node-busy-0' });
      await untilStep('busy-1', { message: expect.stringContaining("is someone else's") });
      expect(await request('busy-0')).toBeUndefined();

      await setReady(kube, 'busy-1', 'True');
      await kube.api.delete(LEASES, leasePlace('busy-0'));
      await lab.later(() => request('busy-0')).toBeDefined();
      expect(await request('busy-1')).toEqual(foreign);
    });

    it('lists what a shut budget holds back, and waits after the storm', async () => {
      await createCheck('storm', { minHealthy: '51%', stormCooldownDuration: '15s' });
      await setReady(kube, 'storm-1', 'False', 0);
      await untilStatus('storm', { healthyNodes: 2 });
      await setReady(kube, 'storm-0', 'False');
      await untilCondition('storm', 'StormActive', { status: 'True', reason: 'HealthyNodeThresholdChange' });
      await untilStatus('storm', { phase: 'Enabled', unhealthyNodes: [{ name: 'storm-0' }] });

      const calmedAt = lab.clock.now();
      await setReady(kube, 'storm-1', 'True');
      await untilCondition('storm', 'StormCooldownActive', { status: 'True' });
      await lab.later(() => request('storm-0')).toBeDefined();
      expect(lab.clock.now() - calmedAt).toBeGreaterThanOrEqual(15_000);
      await untilEvent(kube, 'storm', 'StormRecoveryEnded');
    });

    it('is disabled while its template is missing', async () => {
      await createCheck('off', { remediationTemplate: ref('Reboot', 'absent') });
      await untilCondition('off', 'Disabled', { status: 'True', reason: 'RemediationTemplateNotFound' });
      await setReady(kube, 'off-0', 'False');
      await untilStatus('off', {
        phase: 'Disabled',
        reason: 'there is no RebootTemplate default/absent; create it',
        healthyNodes: 2,
      });
      await kube.api.patch(NHC, { name: 'off' }, { spec: { remediationTemplate: ref('Reboot') } });
      await untilRequested('off-0');
    });

    it('keeps a request for its healthyDelay, which a relapse restarts and a confirmation ends', async () => {
      const delayOf = async () =>
        (await request('slow-0')).metadata.annotations['remediation.medik8s.io/healthy-delay'];
      await createCheck('slow', { healthyDelay: '-1s' });
      await setReady(kube, 'slow-0', 'False');
      await untilRequested('slow-0');
      await setReady(kube, 'slow-0', 'True');
      await untilStatus('slow', {
        unhealthyNodes: [{ healthyDelayed: true, conditionsHealthyTimestamp: expect.any(String) }],
      });
      await expect.poll(delayOf).toBeDefined();
      await setReady(kube, 'slow-0', 'False', 0);
      await expect.poll(delayOf).toBeUndefined();

      await setReady(kube, 'slow-0', 'True');
      const annotations = { 'remediation.medik8s.io/manually-confirmed-healthy': '' };
      await kube.api.patch(NODES, { name: 'slow-0' }, { metadata: { annotations } });
      await untilRemoved('slow-0');
      await expect
        .poll(async () => (await kube.api.get(NODES, { name: 'slow-0' })).metadata.annotations)
        .toBeUndefined();
    });
  });

  testGuards(lab, { createCheck, request, status, untilStatus, untilCondition });
  testHandOver(lab, { NHC, createCheck, ref, request, lease, status, untilStatus, untilRemoved });
  testNativePolicies(lab, { ref, request, createPool, untilRequested, untilRemoved, untilStep });
}
