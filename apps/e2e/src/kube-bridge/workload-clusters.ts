import { readFileSync } from 'node:fs';
import { startProxy } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { startLink } from './lab.ts';
import { CHECKS, createCluster, HANDED_OVER, HEALTH, MACHINES, OWNER, secretData, SECRETS } from './machines.ts';
import { conditionIn, createNode, listed, metricsOf, repairsOf, setReady, untilEvent, writesOf } from './repairs.ts';
import { CORE, isReady, metricOf } from './services.ts';

export function testWorkloadClusters(lab) {
  describe('workload clusters', () => {
    it('on v1beta1, only shows where the verdicts differ, until a hand-over has it write in the old style', async () => {
      const rule = { unhealthyConditions: [{ type: 'Ready', status: 'False', timeout: '1m' }] };
      const start = (args, more) =>
        lab.startBridge(['--adapters', 'cluster-api', ...args], { name: 'west', cluster: lab.home, ...more });
      const cluster = await createCluster(lab.home, lab.home, 'old', { version: 'v1beta1' });
      const conditions = [{ type: HEALTH, status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z' }];
      for (const machine of ['old-0', 'old-1'])
        await cluster.patch(MACHINES, machine, { status: { conditions } }, 'status');
      await cluster.addCheck({ annotations: {}, ...rule });
      await setReady(lab.home, 'old-0', 'False');
      const bridge = await start([], { user: 'observer' });

      await expect.poll(() => repairsOf(lab.fleet, 'old-0.west')).toMatchObject([{ status: { outcome: 'dry-run' } }]);
      await expect.poll(() => metricsOf(bridge)).toMatch(/muster_kube_disagreements{.*cluster-api.*} 1/);
      const explain = async (name) => (await lab.fleet.muster(['explain', name])).stdout;
      const explanation = await explain('old-0.west');
      expect(explanation).toContain("the verdicts differ: the check's own controller finds it healthy");
      expect(explanation).toContain('annotate its check cluster.x-k8s.io/paused=true muster.dev/manage=true');
      expect(await explain('old-1.west')).not.toContain('differ');
      expect(await writesOf(bridge)).toBe(0);
      await bridge.stop();

      const proxy = await startProxy(lab.home);
      await cluster.patch(CHECKS, 'old', { metadata: { annotations: HANDED_OVER } });
      const manager = await start([], { server: proxy.url });
      await lab.untilMarked(cluster, 'old-0');
      const { status } = await cluster.get(MACHINES, 'old-0');
      expect(conditionIn(status.conditions, HEALTH)).toMatchObject({ reason: 'UnhealthyNode', severity: 'Warning' });
      expect(status.v1beta2).toBeUndefined();
      await lab.untilHealthy(cluster, 2);

      proxy.cut();
      await lab.later(() => lab.fleet.health('old-1.west').state).toBe('unknown');
      proxy.heal();
      await expect.poll(() => lab.fleet.health('old-1.west').state).toBe('healthy');
      await manager.stop();
    });

    it("refuses a bridge the name of another cluster, until it is told to succeed that one's", async () => {
      const uidOf = async ({ api }) => (await api.get(CORE('namespaces'), { name: 'kube-system' })).metadata.uid;
      const [owner, second] = await Promise.all([lab.kube, lab.home].map(uidOf));
      const start = (cluster, args = [], more = {}) =>
        lab.startBridge(['--adapters', 'resources', ...args], { name: 'local', user: 'observer', cluster, ...more });
      const first = await start(lab.kube);
      const refused = await start(lab.home, [], { ready: false });
      const refusal = `the name local belongs to the cluster ${owner}, and this bridge serves ${second}`;
      await expect
        .poll(async () => [await isReady(refused), refused.lines.join()])
        .toEqual([false, expect.stringContaining(refusal)]);
      await first.stop();
      await lab.clock.runFor(5000);
      expect([await isReady(refused), await metricOf(refused, 'muster_leader')]).toEqual([false, 0]);

      const successor = await start(lab.home, ['--replaces', owner]);
      expect([await metricOf(successor, 'muster_leader'), await metricOf(refused, 'muster_leader')]).toContain(1);
    });

    it('marks nothing on the word of a watch that has silently died', async () => {
      const proxy = await startProxy(lab.home);
      const kubeconfig = readFileSync(lab.home.kubeconfig('observer', proxy.url));
      const cluster = await lab.cluster('silent', { size: 1, kubeconfig });
      await cluster.addCheck();
      await lab.untilHealthy(cluster, 1);
      await setReady(lab.home, 'silent-0', 'False', 30);
      await lab.untilState('silent-0', 'unready');
      proxy.cut();
      await setReady(lab.home, 'silent-0', 'True');
      // The rule's time is up before anything shows that the watch is dead.
      await lab.clock.advance(30_000);

      await lab.untilState('silent-0', 'unknown', lab.later);
      proxy.heal();
      await lab.untilState('silent-0', 'healthy');
      expect(await cluster.condition('silent-0', HEALTH)).toMatchObject({ status: 'True' });
      expect(await repairsOf(lab.fleet, 'silent-0.east')).toEqual([]);
    });

    it('refuses a kubeconfig that reads a file, says so, and takes up the mended Secret', async () => {
      const good = readFileSync(lab.home.kubeconfig('observer'), 'utf8');
      const users = [{ name: 'observer', user: { tokenFile: 'token' } }];
      const cluster = await lab.cluster('mended', {
        size: 1,
        kubeconfig: JSON.stringify({ ...JSON.parse(good), users }),
      });
      await cluster.addCheck();
      await untilEvent(
        lab.kube,
        'mended',
        'ClusterUnreachable',
        'default/mended-kubeconfig: it has "tokenFile"',
        lab.later,
      );
      await lab.untilState('mended-0', 'unknown', lab.later);
      expect(await cluster.condition('mended-0', HEALTH)).toBeUndefined();

      await lab.kube.api.patch(
        SECRETS,
        { namespace: 'default', name: 'mended-kubeconfig' },
        { data: secretData(good) },
      );
      await lab.untilHealthy(cluster, 1, lab.later);
    });

    it('does not take a Node that it may not read for a missing one', async () => {
      const cluster = await lab.cluster('denied', { size: 1, kubeconfig: readFileSync(lab.home.kubeconfig('alice')) });
      await cluster.addCheck();
      await untilEvent(lab.kube, 'denied', 'ClusterUnreachable', 'forbidden', lab.later);
      await lab.untilState('denied-0', 'unknown', lab.later);
      expect(await cluster.condition('denied-0', HEALTH)).toBeUndefined();
      expect(await repairsOf(lab.fleet, 'denied-0.east')).toEqual([]);
    });

    it('keeps equal Node names in two clusters apart', async () => {
      const { kube, home } = lab;
      await Promise.all([createNode(kube, 'twin'), createNode(home, 'twin')]);
      const left = await createCluster(kube, kube, 'left', { nodes: ['twin'] });
      const right = await createCluster(kube, home, 'right', { nodes: ['twin'] });
      await Promise.all([left.addCheck(), right.addCheck()]);
      await Promise.all([lab.untilHealthy(left, 1), lab.untilHealthy(right, 1)]);

      await setReady(home, 'twin', 'False');
      await lab.untilMarked(right, 'right-0');
      expect(await left.condition('left-0', HEALTH)).toMatchObject({ status: 'True' });
      expect(await left.status()).toMatchObject({ expectedMachines: 1, targets: ['left-0'] });
    });
  });
}

export function testOutages(lab) {
  describe('the cluster-api adapter', () => {
    it('shares one Node watch among the checks of a cluster, and closes it with the last', async () => {
      const watches = async () => {
        const response = await lab.kube.api.open('GET', '/metrics', {});
        const text = (await response.toArray()).join('');
        return Number(
          /^apiserver_longrunning_requests{.*resource="nodes".*verb="WATCH".*} (\d+)/m.exec(text)?.[1] ?? 0,
        );
      };
      const cluster = await createCluster(lab.kube, lab.kube, 'shared', { size: 1 });
      const before = await watches();
      await Promise.all(['one', 'two'].map((own) => cluster.addCheck({ own })));
      for (const own of ['one', 'two'])
        await expect.poll(() => cluster.status(own)).toMatchObject({ currentHealthy: 1 });
      await expect.poll(watches).toBe(before + 1);

      await Promise.all(['one', 'two'].map((own) => cluster.delete(CHECKS, own)));
      await expect.poll(watches).toBe(before);
      await lab.untilState('shared-0', 'removed');
    });

    it('does not judge a budget on half of what failed while it was away', async () => {
      const cluster = await lab.cluster('away', { size: 12 });
      await cluster.addCheck({ remediation: { triggerIf: { unhealthyLessThanOrEqualTo: 11 } } });
      await lab.untilHealthy(cluster, 12);
      await lab.bridge.stop();
      await Promise.all(Array.from({ length: 12 }, (_, index) => setReady(lab.home, `away-${index}`, 'False')));
      await lab.bridge.restart();
      await lab.untilHealthy(cluster, 0);
      for (let index = 0; index < 12; index++) expect(await repairsOf(lab.fleet, `away-${index}.east`)).toEqual([]);
    });

    it('marks nothing while the workload server is down, also across a restart of the bridge', async () => {
      const link = await startLink(lab.home);
      const cluster = await lab.cluster('down', {
        kubeconfig: readFileSync(lab.home.kubeconfig('observer', link.url)),
      });
      await cluster.addCheck();
      await lab.untilHealthy(cluster, 3);
      link.fail();
      await lab.untilState('down-0', 'unknown', lab.later);
      const { observed } = lab.fleet.health('down-0.east');
      await cluster.patch(MACHINES, 'down-1', {
        metadata: { annotations: { 'cluster.x-k8s.io/remediate-machine': '' } },
      });

      await lab.bridge.restart();
      await cluster.addMachine('down-3', 'down-3');
      await lab.untilState('down-3', 'unknown', lab.later);
      await cluster.delete(MACHINES, 'down-3');
      expect(lab.fleet.health('down-0.east').observed).toEqual({ ...observed, attachment: 'found' });
      expect(await cluster.status()).toMatchObject({ expectedMachines: 3, currentHealthy: 3 });
      for (const machine of ['down-0', 'down-1']) expect(await cluster.condition(machine, OWNER)).toBeUndefined();

      link.heal();
      await lab.untilMarked(cluster, 'down-1');
      expect(await cluster.condition('down-0', OWNER)).toBeUndefined();
    });

    it('writes nothing at rest, not even after a restart', async () => {
      const { bridge, fleet, kube } = lab;
      const versions = async () => {
        const lists = [MACHINES, CHECKS].map(({ plural }) => kube.api.read(`/apis/cluster.x-k8s.io/v1beta2/${plural}`));
        const objects = [
          ...(await Promise.all(lists)).flatMap(({ items }) => items),
          ...(await listed(fleet, 'workloads')),
        ];
        return objects
          .filter(({ metadata }) => /^(well|ill)/.test(metadata.name))
          .map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`);
      };
      const [well, ill] = await Promise.all([lab.cluster('well', { size: 1 }), lab.cluster('ill')]);
      await Promise.all([well.addCheck(), ill.addCheck(), setReady(lab.home, 'ill-0', 'False')]);
      await lab.untilMarked(ill, 'ill-0');
      await Promise.all([lab.untilHealthy(well, 1), lab.untilHealthy(ill, 2)]);
      await lab.rest(bridge);
      // The gateway answers a write once its view shows it, and so all that came before.
      await fleet.apply({
        apiVersion: 'muster.dev/v1',
        kind: 'Workload',
        metadata: { name: 'marker' },
        spec: { address: '127.0.0.1' },
      });
      const [seen, before] = [fleet.events.length, await versions()];

      await bridge.restart();
      const probe = await lab.cluster('probe', { size: 1 });
      await probe.addCheck();
      await lab.untilHealthy(probe, 1);

      const written = (await versions()).filter((version) => !before.includes(version));
      // A bridge that takes seconds to reach a cluster rightly marks its workloads stale. Nothing else may be written.
      const wentStale = (name) =>
        fleet.events.slice(seen).some(({ workload, observed }) => workload === name && observed?.staleSince);
      await expect.poll(() => written.filter((version) => !wentStale(version.split(' ')[0]))).toEqual([]);
    });
  });
}
