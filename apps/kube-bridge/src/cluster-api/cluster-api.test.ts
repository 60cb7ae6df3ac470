import { startProxy } from '@muster/testing';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { describeWithKubernetes, startKubernetes, startLab } from '../test/lab.ts';
import { createCluster, installClusterApi } from '../test/machines.ts';
import {
  conditionIn,
  createNode,
  installRemediators,
  listed,
  metricsOf,
  repairsOf,
  setReady,
  untilEvent,
  writesOf,
} from '../test/repairs.ts';
import { testRequests } from '../test/machine-requests.ts';
import { testVerdicts } from '../test/machine-verdicts.ts';
import { HEALTH, OWNER } from './marks.ts';
import { CHECKS, MACHINES } from './types.ts';
import { SECRETS, secretData } from '../test/machines.ts';

describeWithKubernetes('the cluster-api adapter', () => {
  const lab = {};
  const untilHealthy = (cluster, count) => expect.poll(cluster.status).toMatchObject({ currentHealthy: count });
  const untilMarked = (cluster, machine) =>
    expect.poll(() => cluster.condition(machine, OWNER)).toMatchObject({ status: 'False' });
  const untilState = (machine, state) => expect.poll(() => lab.fleet.health(`${machine}.east`)?.state).toBe(state);

  beforeAll(async () => {
    const [own, home] = await Promise.all([startLab(), startKubernetes()]);
    await Promise.all([installClusterApi(own.kube), installClusterApi(home, 'v1beta1'), installRemediators(own.kube)]);
    const bridge = await own.startBridge(['--adapters', 'cluster-api']);
    const cluster = (name, options) => createCluster(own.kube, home, name, options);
    Object.assign(lab, own, { home, bridge, cluster, untilHealthy, untilMarked });
  }, 180_000);

  testVerdicts(lab);
  testRequests(lab);

  describe('workload clusters', () => {
    it('keeps equal Node names in two clusters apart', async () => {
      const { kube, home } = lab;
      await Promise.all([createNode(kube, 'twin'), createNode(home, 'twin')]);
      const left = await createCluster(kube, kube, 'left', { nodes: ['twin'] });
      const right = await createCluster(kube, home, 'right', { nodes: ['twin'] });
      await Promise.all([left.addCheck(), right.addCheck()]);
      await Promise.all([untilHealthy(left, 1), untilHealthy(right, 1)]);

      await setReady(home, 'twin', 'False');
      await untilMarked(right, 'right-0');
      expect(await left.condition('left-0', HEALTH)).toMatchObject({ status: 'True' });
      expect(await left.status()).toMatchObject({ expectedMachines: 1, targets: ['left-0'] });
    });

    it('shares one Node watch among the checks of a cluster, and closes it with the last', async () => {
      const watches = async () => {
        const response = await lab.kube.api.open('GET', '/metrics', {});
        const text = (await response.toArray()).join('');
        return Number(
          /^apiserver_longrunning_requests{.*resource="nodes".*verb="WATCH".*} (\d+)/m.exec(text)?.[1] ?? 0,
        );
      };
      const before = await watches();
      const cluster = await createCluster(lab.kube, lab.kube, 'shared', { size: 1 });
      await Promise.all(['one', 'two'].map((own) => cluster.addCheck({ own })));
      for (const own of ['one', 'two'])
        await expect.poll(() => cluster.status(own)).toMatchObject({ currentHealthy: 1 });
      await expect.poll(watches).toBe(before + 1);

      await Promise.all(['one', 'two'].map((own) => cluster.delete(CHECKS, own)));
      await expect.poll(watches).toBe(before);
      await untilState('shared-0', 'removed');
    });

    it('refuses a kubeconfig that reads a file, says so, and takes up the mended Secret', async () => {
      const good = readFileSync(lab.home.kubeconfig('observer'), 'utf8');
      const users = [{ name: 'observer', user: { tokenFile: 'token' } }];
      const cluster = await lab.cluster('mended', {
        size: 1,
        kubeconfig: JSON.stringify({ ...JSON.parse(good), users }),
      });
      await cluster.addCheck();
      await untilEvent(lab.kube, 'mended', 'ClusterUnreachable', 'default/mended-kubeconfig: it has "tokenFile"');
      await untilState('mended-0', 'unknown');
      expect(await cluster.condition('mended-0', HEALTH)).toBeUndefined();

      await lab.kube.api.patch(
        SECRETS,
        { namespace: 'default', name: 'mended-kubeconfig' },
        { data: secretData(good) },
      );
      await untilHealthy(cluster, 1);
    });

    it('marks nothing on the word of a watch that has silently died', async () => {
      const proxy = await startProxy(lab.home);
      const kubeconfig = readFileSync(lab.home.kubeconfig('observer', proxy.url));
      const cluster = await lab.cluster('silent', { size: 1, kubeconfig });
      await cluster.addCheck();
      await untilHealthy(cluster, 1);
      await setReady(lab.home, 'silent-0', 'False', 55);
      await untilState('silent-0', 'unready');
      proxy.cut();
      await setReady(lab.home, 'silent-0', 'True');

      await untilState('silent-0', 'unknown');
      proxy.heal();
      await untilState('silent-0', 'healthy');
      expect(await cluster.condition('silent-0', HEALTH)).toMatchObject({ status: 'True' });
      expect(await repairsOf(lab.fleet, 'silent-0.east')).toEqual([]);
    });

    it('marks nothing while the workload server is down, also across a restart of the bridge', async () => {
      const cluster = await lab.cluster('down');
      await cluster.addCheck();
      await untilHealthy(cluster, 3);
      await lab.home.killApiServer();
      await untilState('down-0', 'unknown');
      const { observed } = lab.fleet.health('down-0.east');
      await cluster.patch(MACHINES, 'down-1', {
        metadata: { annotations: { 'cluster.x-k8s.io/remediate-machine': '' } },
      });

      await lab.bridge.restart();
      await cluster.addMachine('down-3', 'down-3');
      await untilState('down-3', 'unknown');
      await cluster.delete(MACHINES, 'down-3');
      expect(lab.fleet.health('down-0.east').observed).toEqual({ ...observed, attachment: 'found' });
      expect(await cluster.status()).toMatchObject({ expectedMachines: 3, currentHealthy: 3 });
      for (const machine of ['down-0', 'down-1']) expect(await cluster.condition(machine, OWNER)).toBeUndefined();

      await lab.home.startApiServer();
      await untilMarked(cluster, 'down-1');
      expect(await cluster.condition('down-0', OWNER)).toBeUndefined();
    });
  });

  describe('a management cluster that serves v1beta1', () => {
    const old = { cluster: undefined, bridge: undefined };
    const rule = { unhealthyConditions: [{ type: 'Ready', status: 'False', timeout: '1m' }] };
    const start = (args, more) =>
      lab.startBridge(['--adapters', 'cluster-api', ...args], { name: 'west', cluster: lab.home, ...more });

    it('writes nothing in observe mode, and shows where the verdicts differ', async () => {
      const cluster = (old.cluster = await createCluster(lab.home, lab.home, 'old', { version: 'v1beta1' }));
      const conditions = [{ type: HEALTH, status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z' }];
      for (const machine of ['old-0', 'old-1'])
        await cluster.patch(MACHINES, machine, { status: { conditions } }, 'status');
      await cluster.addCheck({ annotations: {}, ...rule });
      await setReady(lab.home, 'old-0', 'False');
      const bridge = await start([], { user: 'observer' });

      await expect.poll(() => repairsOf(lab.fleet, 'old-0.west')).toMatchObject([{ status: { outcome: 'dry-run' } }]);
      await expect.poll(() => metricsOf(bridge)).toMatch(/muster_kube_verdicts_differing{.*cluster-api.*} 1/);
      const explain = async (name) => (await lab.fleet.muster(['explain', name])).stdout;
      const explanation = await explain('old-0.west');
      expect(explanation).toContain("the verdicts differ: the check's own controller finds it healthy");
      expect(explanation).toContain('annotate its check muster.dev/manage=true');
      expect(await explain('old-1.west')).not.toContain('differ');
      expect(await writesOf(bridge)).toBe(0);
      await bridge.stop();
    });

    it('takes over with --manage, and writes conditions in the old style', async () => {
      const proxy = await startProxy(lab.home);
      Object.assign(old, { proxy, bridge: await start(['--manage', 'cluster-api'], { server: proxy.url }) });
      await untilMarked(old.cluster, 'old-0');
      const { status } = await old.cluster.get(MACHINES, 'old-0');
      expect(conditionIn(status.conditions, HEALTH)).toMatchObject({ reason: 'UnhealthyNode', severity: 'Warning' });
      expect(status.v1beta2).toBeUndefined();
      await untilHealthy(old.cluster, 2);

      proxy.cut();
      await expect.poll(() => lab.fleet.health('old-1.west').state).toBe('unknown');
      proxy.heal();
      await expect.poll(() => lab.fleet.health('old-1.west').state).toBe('healthy');
    });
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
        .filter(({ metadata }) => /^(down|left|right)/.test(metadata.name))
        .map(({ metadata }) => metadata.resourceVersion);
    };
    const before = await versions();
    await bridge.restart();
    const probe = await lab.cluster('probe', { size: 1 });
    await probe.addCheck();
    await untilHealthy(probe, 1);
    expect(await versions()).toEqual(before);
  });
});
