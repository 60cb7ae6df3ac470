import { accessObjects, adapterList } from '@muster/apps/kube-bridge';
import { KubeApi, loadKubeConfig, pathOf, unlessMissing } from '@muster/platform/kube';
import { Bus } from '@muster/platform/nats';
import { readOne } from '@muster/platform/store';
import { fakeClock, onCleanup, startProxy, testContext } from '@muster/testing';
import { isInstalled, startCluster } from '@muster/testing/lab';
import { beforeEach, describe, expect } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { CORE, metricOf } from './services.ts';

const RBAC = 'rbac.authorization.k8s.io';
const STEP_MS = 250;

export const describeWithKubernetes = describe.runIf(isInstalled('kubernetes'));

/**
 * A real cluster, in which `observer` and `manager` have the roles that Muster ships, and an admin's client for it.
 * Starting one costs seconds of CPU, so a file shares it. `install` adds what all of its tests need, and `sweep` then
 * removes what a test has added of the `swept` types.
 */
export async function startKubernetes({ controllers, swept, install }) {
  const context = testContext();
  const cluster = await startCluster(context.scope, { controllers });
  const api = new KubeApi(context, loadKubeConfig(cluster.kubeconfig()));
  await Promise.all([grantRoles(api), install({ ...cluster, api })]);

  async function list(type) {
    const { items = [] } = (await api.read(pathOf(type)).catch(unlessMissing)) ?? {};
    return items.map(({ metadata }) => metadata);
  }
  const lasting = new Set((await Promise.all(swept.map(list))).flat().map(({ uid }) => uid));
  async function sweep() {
    for (const type of swept) {
      const added = (await list(type)).filter(({ uid }) => !lasting.has(uid));
      await Promise.all(added.map((metadata) => purge(api, type, metadata).catch(unlessMissing)));
    }
  }
  return { ...cluster, api, sweep };
}

async function grantRoles(api) {
  const adapters = adapterList.parse('all');
  const named = { secretNamespaces: ['default'], bindRoles: ['system:node', 'view'] };
  const objects = accessObjects({ namespace: 'muster-system', adapters, manage: [], ...named });
  for (const { metadata, rules } of objects.filter(({ kind }) => kind.endsWith('Role'))) {
    // Under its own name, `muster kubernetes rbac` would replace it.
    const name = `lab-${metadata.name}`;
    await api.create({ apiVersion: `${RBAC}/v1`, plural: 'clusterroles' }, { metadata: { name }, rules });
    await api.create(
      { apiVersion: `${RBAC}/v1`, plural: 'clusterrolebindings' },
      {
        metadata: { name },
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
        subjects: ['manager', ...(name.endsWith('-manage') ? [] : ['observer'])].map((user) => ({
          kind: 'User',
          name: user,
        })),
      },
    );
  }
}

/** Deletes an object without waiting for any controller or kubelet. */
export async function purge(api, type, { namespace, name, finalizers }) {
  const send = async (method, body, subresource) =>
    (await api.open(method, pathOf(type, { namespace, name }, subresource), { body })).resume();
  if (finalizers) await send('PATCH', { metadata: { finalizers: null } });
  await send('DELETE', { gracePeriodSeconds: 0 });
  if (type.plural === 'namespaces') await send('PUT', { metadata: { name }, spec: { finalizers: [] } }, 'finalize');
}

/** A fleet for a cluster, on a clock of its own. */
export async function startLab(kube, fleetOptions) {
  const clock = fakeClock({ isTicking: true });
  const fleet = await startFleet({ clock, ...fleetOptions });
  let bus;

  /** A round trip to the API server paces the clock, so that a slow machine does not make requests time out. */
  async function step() {
    await clock.advance(STEP_MS);
    await kube.api.get(CORE('namespaces'), { name: 'default' });
  }

  return {
    clock,
    fleet,
    startBridge: (args, { user = 'manager', name = 'east', cluster = kube, server, ...more } = {}) =>
      fleet.startService('kube-bridge', {
        args: ['--cluster', name, ...args],
        env: { KUBECONFIG: cluster.kubeconfig(user, server) },
        ...more,
      }),

    /** As `expect.poll`, for what a timer brings about: the clock runs fast meanwhile. */
    later: (read) => expect.poll(() => step().then(read), { interval: 5 }),

    /** Waits until the bridge's queues have been idle for two seconds of its clock. */
    async rest(bridge) {
      for (let idleMs = 0, passes; idleMs < 2000; await step())
        idleMs = passes === (passes = await metricOf(bridge, 'muster_queue_passes_total')) ? idleMs + STEP_MS : 0;
    },

    /** Reads a resource from the store itself, since the gateway's view may be behind what a test has just seen. */
    async stored(kind, namespace, name) {
      bus ??= new Bus(testContext(), { url: fleet.nats.url, identity: { namespace: '', name: 'test' } });
      await bus.whenConnected(bus.scope.signal);
      return readOne(bus, kind, kind.key(namespace, name));
    },
  };
}

/** Gives each test of the suite a new fleet, and leaves the clusters as that test found them. */
export function withFleetForEachTest(lab, fleetOptions) {
  beforeEach(async () => {
    // It runs last, once no bridge is left to put anything back.
    onCleanup(() => Promise.all([lab.kube.sweep(), lab.home?.sweep()]));
    Object.assign(lab, await startLab(lab.kube, fleetOptions));
  });
}

/** A way to an API server that can fail as if the server had died, which spares the seconds of starting it again. */
export async function startLink(cluster) {
  const proxy = await startProxy(cluster);
  return {
    url: proxy.url,
    fail() {
      proxy.cut();
      proxy.disconnect();
    },
    heal: proxy.heal,
  };
}
