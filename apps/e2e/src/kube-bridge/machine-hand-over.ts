import { describe, expect, it } from 'vitest';
import { CHECKS, CLUSTERS, HANDED_OVER, HEALTH, MACHINES, MANAGED, OWNER, PAUSED } from './machines.ts';
import { ago, conditionIn, createObject, endpointOf, repairsOf, setReady, templateRef, untilEvent } from './repairs.ts';

const place = (name) => ({ namespace: 'default', name });
const condition = (type, status, reason) => ({ type, status, reason, message: reason, lastTransitionTime: ago(60) });

export function testHandOver(lab) {
  const annotate = (cluster, check, annotations) => cluster.patch(CHECKS, check, { metadata: { annotations } });
  const requestFor = (name) => lab.kube.api.get(endpointOf('Reboot'), place(name));
  const remediation = { templateRef: templateRef('Reboot', 'any') };
  const untilDryRun = (machine) =>
    expect.poll(async () => (await repairsOf(lab.fleet, `${machine}.east`)).at(-1)?.status.outcome).toBe('dry-run');

  /** Cluster API's controller goes on keeping this condition on a check that it no longer runs. */
  async function reportPause(cluster, check) {
    const paused = { ...condition('Paused', 'True', 'Paused'), observedGeneration: 1 };
    await cluster.patch(CHECKS, check, { status: { conditions: [paused] } }, 'status');
    return paused;
  }

  /** What that controller does about an unhealthy Machine. */
  async function repairAsClusterApi(cluster, name) {
    const status = { conditions: [condition(HEALTH, 'False', 'UnhealthyNode')] };
    const { apiVersion, kind, metadata } = await cluster.patch(MACHINES, name, { status }, 'status');
    return createObject(lab.kube, 'Reboot', {
      ...place(name),
      annotations: { 'cluster.x-k8s.io/cloned-from-name': 'any' },
      ownerReferences: [{ apiVersion, kind, name, uid: metadata.uid }],
    });
  }

  describe('beside a running Cluster API', () => {
    it('takes a check only once it is paused for that, obeys a paused Cluster, and gives the check back', async () => {
      const cluster = await lab.cluster('move', { size: 4 });
      await cluster.addCheck({ annotations: MANAGED, remediation });
      const theirs = await repairAsClusterApi(cluster, 'move-0');
      await Promise.all(['move-0', 'move-1'].map((node) => setReady(lab.home, node, 'False')));
      await untilEvent(lab.kube, 'move', 'NotHandedOver', 'cluster.x-k8s.io/paused=true muster.dev/manage=true');
      await untilDryRun('move-1');
      expect([await requestFor('move-1'), await cluster.status()]).toEqual([undefined, undefined]);

      const paused = await reportPause(cluster, 'move');
      await annotate(cluster, 'move', PAUSED);
      await expect.poll(() => requestFor('move-1')).toBeDefined();
      await lab.untilHealthy(cluster, 2);
      expect(conditionIn((await cluster.status()).conditions, 'Paused')).toEqual(paused);
      expect(await requestFor('move-0')).toEqual(theirs);

      const pauseCluster = (paused) => cluster.patch(CLUSTERS, 'move', { spec: { paused } });
      await pauseCluster(true);
      await lab.untilPolicy('move', { paused: true });
      await setReady(lab.home, 'move-0', 'True');
      await lab.untilState('move-0', 'healthy');
      expect(await requestFor('move-0')).toEqual(theirs);
      await pauseCluster(false);
      await expect.poll(() => requestFor('move-0')).toBeUndefined();
      await lab.untilHealthy(cluster, 3);

      await annotate(cluster, 'move', { 'muster.dev/manage': null, 'cluster.x-k8s.io/paused': null });
      await lab.untilPolicy('move', { dryRun: true });
      await Promise.all([setReady(lab.home, 'move-1', 'True'), setReady(lab.home, 'move-2', 'False')]);
      await untilDryRun('move-2');
      // Cluster API finds a request by its Machine's name, and deletes it.
      expect(await requestFor('move-1')).toBeDefined();
      expect(await requestFor('move-2')).toBeUndefined();
      expect(await cluster.condition('move-1', HEALTH)).toMatchObject({ status: 'False' });
    });

    it('leaves the verdict and the request of a check that is still run on the same Machine', async () => {
      const cluster = await lab.cluster('half', { size: 2 });
      await setReady(lab.home, 'half-0', 'False');
      await cluster.addCheck({ own: 'theirs', annotations: {}, remediation });
      const theirs = await repairAsClusterApi(cluster, 'half-0');
      await untilDryRun('half-0');
      await cluster.addCheck({ checks: { nodeStartupTimeoutSeconds: 0 }, remediation });
      await expect.poll(() => cluster.condition('half-1', HEALTH)).toMatchObject({ status: 'True' });
      await lab.rest(lab.bridge);
      expect(await cluster.condition('half-0', HEALTH)).toMatchObject({ status: 'False' });
      expect(await requestFor('half-0')).toEqual(theirs);
    });

    it('does not take a pause for a hand-over, even with --manage', async () => {
      await lab.bridge.stop();
      await lab.startBridge(['--adapters', 'cluster-api', '--manage', 'cluster-api']);
      const cluster = await lab.cluster('rest', { size: 1 });
      await setReady(lab.home, 'rest-0', 'False');
      await cluster.addCheck({ annotations: PAUSED });
      await lab.untilPolicy('rest', { paused: true, dryRun: true });
      expect(await cluster.condition('rest-0', OWNER)).toBeUndefined();
      await annotate(cluster, 'rest', HANDED_OVER);
      await lab.untilMarked(cluster, 'rest-0');
    });
  });
}
