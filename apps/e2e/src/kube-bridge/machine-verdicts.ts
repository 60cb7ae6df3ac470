import { describe, expect, it } from 'vitest';
import { CHECKS, CLUSTER_NAME, CLUSTERS, HANDED_OVER, HEALTH, MACHINES, OWNER } from './machines.ts';
import { ago, conditionIn, createNode, eventsAbout, NODES, repairsOf, setReady, untilEvent } from './repairs.ts';

const budget = (triggerIf) => ({ remediation: { triggerIf } });

export function testVerdicts(lab) {
  const untilVerdict = (cluster, machine, verdict) =>
    expect.poll(() => cluster.condition(machine, HEALTH)).toMatchObject(verdict);

  describe('verdicts on Machines', () => {
    it('marks the Machine of a Node that stays unready, with no further event, and unmarks it on recovery', async () => {
      const cluster = await lab.cluster('late');
      await cluster.addCheck();
      await expect
        .poll(() => cluster.status())
        .toMatchObject({
          expectedMachines: 3,
          currentHealthy: 3,
          remediationsAllowed: 3,
          observedGeneration: 1,
          targets: ['late-0', 'late-1', 'late-2'],
          conditions: [
            { type: 'RemediationAllowed', status: 'True', reason: 'RemediationAllowed', observedGeneration: 1 },
          ],
        });
      expect((await cluster.get(CHECKS, 'late')).metadata).toMatchObject({
        labels: { [CLUSTER_NAME]: 'late' },
        ownerReferences: [{ kind: 'Cluster', name: 'late' }],
      });

      const node = await setReady(lab.home, 'late-0', 'Unknown', 45);
      await untilEvent(lab.kube, 'late-0', 'DetectedUnhealthy');
      await lab.untilMarked(cluster, 'late-0', lab.later);
      const { status } = await cluster.get(MACHINES, 'late-0');
      const owner = conditionIn(status.conditions, OWNER);
      const waited = Date.parse(owner.lastTransitionTime) - Date.parse(node.status.conditions[0].lastTransitionTime);
      expect(waited).toBeGreaterThanOrEqual(60_000);
      expect(owner.reason).toBe('WaitingForRemediation');
      expect(conditionIn(status.conditions, HEALTH)).toMatchObject({ status: 'False', reason: 'UnhealthyNode' });
      expect(conditionIn(status.deprecated.v1beta1.conditions, OWNER)).toMatchObject({ severity: 'Warning' });
      await untilEvent(lab.kube, 'late-0', 'MachineMarkedUnhealthy');

      await setReady(lab.home, 'late-0', 'True');
      await untilVerdict(cluster, 'late-0', { status: 'True' });
      expect(await cluster.condition('late-0', OWNER)).toBeUndefined();
      await lab.untilHealthy(cluster, 3);
    });

    it('marks but does not repair while the budget is shut, and counts those that have not timed out', async () => {
      const cluster = await lab.cluster('shut');
      await Promise.all([setReady(lab.home, 'shut-0', 'False'), setReady(lab.home, 'shut-1', 'False', 0)]);
      await cluster.addCheck({ timeoutSeconds: 600, ...budget({ unhealthyLessThanOrEqualTo: 1 }) });
      await untilVerdict(cluster, 'shut-0', { status: 'False' });
      await untilEvent(
        lab.kube,
        'shut',
        'RemediationRestricted',
        '2 of 3 targets are not healthy (1 unhealthy, 1 not yet',
      );
      expect((await cluster.status()).conditions[0]).toMatchObject({ status: 'False', reason: 'TooManyUnhealthy' });
      expect(await cluster.condition('shut-0', OWNER)).toBeUndefined();
      expect(await cluster.condition('shut-1', HEALTH)).toBeUndefined();

      await setReady(lab.home, 'shut-1', 'True');
      await lab.untilMarked(cluster, 'shut-0');
    });

    it('keeps time while the budget is shut, and follows a Machine out of its selector', async () => {
      const cluster = await lab.cluster('tick', { size: 2 });
      await cluster.addCheck(budget({ unhealthyLessThanOrEqualTo: 1 }));
      await lab.untilHealthy(cluster, 2);
      await setReady(lab.home, 'tick-1', 'False', -600);
      await lab.untilHealthy(cluster, 1);
      await setReady(lab.home, 'tick-0', 'False', 57);
      await lab.later(() => cluster.condition('tick-0', HEALTH)).toMatchObject({ status: 'False' });
      expect(await cluster.condition('tick-0', OWNER)).toBeUndefined();

      await cluster.patch(MACHINES, 'tick-1', { metadata: { labels: { pool: 'spare' } } });
      await lab.untilMarked(cluster, 'tick-0');
    });

    it('tells a missing Node from one that is yet to come, and leaves out a Machine that is skipped', async () => {
      const cluster = await lab.cluster('kinds');
      await cluster.addMachine('kinds-new');
      await cluster.addMachine('kinds-skip', 'none', {
        annotations: { 'cluster.x-k8s.io/skip-remediation': 'false' },
      });
      await cluster.addCheck(budget({ unhealthyInRange: '[1-3]' }));
      await expect.poll(() => cluster.status()).toMatchObject({ expectedMachines: 4, currentHealthy: 3 });
      await lab.home.api.delete(NODES, { name: 'kinds-0' });
      await lab.untilMarked(cluster, 'kinds-0');
      expect(await cluster.condition('kinds-0', HEALTH)).toMatchObject({ reason: 'NodeDeleted' });
      expect((await cluster.status()).targets).toEqual(['kinds-0', 'kinds-1', 'kinds-2', 'kinds-new']);
      for (const machine of ['kinds-new', 'kinds-skip'])
        expect(await cluster.condition(machine, HEALTH)).toBeUndefined();
    });

    it('starts no clock and reads no Node until the control plane is up', async () => {
      const cluster = await lab.cluster('slow', { nodes: ['slow-node'] });
      const { conditions } = (await cluster.get(CLUSTERS, 'slow')).status;
      const initialise = (status) =>
        cluster.patch(
          CLUSTERS,
          'slow',
          { status: { conditions: [{ ...conditions[0], status, lastTransitionTime: ago(0) }, conditions[1]] } },
          'status',
        );
      await initialise('False');
      await cluster.addCheck();
      await expect.poll(() => cluster.status()).toMatchObject({ expectedMachines: 1, currentHealthy: 0 });
      expect(lab.fleet.health('slow-0.east').observed).toMatchObject({ attachment: 'awaited', unjudged: true });

      await createNode(lab.home, 'slow-node');
      await initialise('True');
      await lab.untilHealthy(cluster, 1);
      expect(await repairsOf(lab.fleet, 'slow-0.east')).toEqual([]);
    });

    it('does nothing while the Cluster is paused, and does not warn of a range that nothing has reached', async () => {
      const cluster = await lab.cluster('halt');
      await cluster.addCheck(budget({ unhealthyInRange: '[1-3]' }));
      await lab.untilHealthy(cluster, 3);
      await cluster.patch(CLUSTERS, 'halt', { spec: { paused: true } });
      await lab.untilPolicy('halt', { paused: true });
      await setReady(lab.home, 'halt-0', 'False');
      await expect.poll(() => lab.fleet.health('halt-0.east').state).toBe('unready');
      expect(await cluster.status()).toMatchObject({ currentHealthy: 3 });
      expect(await cluster.condition('halt-0', HEALTH)).toMatchObject({ status: 'True' });
      expect(await eventsAbout(lab.kube, 'halt')).toEqual([]);

      await cluster.patch(CLUSTERS, 'halt', { spec: { paused: false } });
      await lab.untilMarked(cluster, 'halt-0');
    });

    it('reports checks that overlap, and lets the worse verdict stand', async () => {
      const cluster = await lab.cluster('both', { size: 1 });
      await setReady(lab.home, 'both-0', 'False');
      await cluster.addCheck({ own: 'lax', checks: { nodeStartupTimeoutSeconds: 0 } });
      await untilVerdict(cluster, 'both-0', { status: 'True' });
      await cluster.addCheck();
      await untilEvent(lab.kube, 'lax', 'Overlapping', 'both.east');
      await lab.untilMarked(cluster, 'both-0');
      expect(await cluster.condition('both-0', HEALTH)).toMatchObject({ status: 'False' });
    });

    it('stops at the limit of attempts when each replacement fails too, and says so', async () => {
      const cluster = await lab.cluster('doom', { size: 1 });
      await cluster.addCheck({ annotations: { ...HANDED_OVER, 'muster.dev/max-attempts': '1' } });
      await setReady(lab.home, 'doom-0', 'False');
      await lab.untilMarked(cluster, 'doom-0');
      await expect
        .poll(async () => (await repairsOf(lab.fleet, 'doom-0.east'))[0].status.steps[0].state)
        .toBe('accepted');
      await cluster.delete(MACHINES, 'doom-0');
      await cluster.addMachine('doom-1', 'doom-0');
      await untilEvent(lab.kube, 'doom', 'Exhausted', 'given up');
      expect(await cluster.condition('doom-1', OWNER)).toBeUndefined();
    });
  });
}
