import { KubeApi, loadKubeConfig } from '@muster/platform/kube';
import { Bus } from '@muster/platform/nats';
import { readOne } from '@muster/platform/store';
import { testContext } from '@muster/testing';
import { isInstalled, startCluster } from '@muster/testing/lab';
import { describe } from 'vitest';
import { ADAPTERS } from '../../../kube-bridge/src/adapters.ts';
import { roleOf } from '../../../kube-bridge/src/rights.ts';
import { startFleet } from '../support/fleet.ts';

const RBAC = 'rbac.authorization.k8s.io';

export const describeWithKubernetes = describe.runIf(isInstalled('kubernetes'));

/** A real cluster, in which `observer` and `manager` have the roles that Muster ships, and an admin's client for it. */
export async function startKubernetes(options = {}) {
  const context = testContext();
  const cluster = await startCluster(context.scope, options);
  const api = new KubeApi(context, loadKubeConfig(cluster.kubeconfig()));
  for (const [user, mode] of Object.entries({ observer: 'observe', manager: 'manage' })) {
    for (const role of ADAPTERS.map((adapter) => roleOf(adapter, mode))) {
      await api.create({ apiVersion: `${RBAC}/v1`, plural: 'clusterroles' }, role);
      await api.create(
        { apiVersion: `${RBAC}/v1`, plural: 'clusterrolebindings' },
        {
          // Under the role's own name, `muster kubernetes rbac` would replace it.
          metadata: { name: `lab-${role.metadata.name}` },
          roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role.metadata.name },
          subjects: [{ kind: 'User', name: user }],
        },
      );
    }
  }
  return { ...cluster, api };
}

/** Reads a resource from the store itself, since the gateway's view may be behind what a test has just seen. */
export function storeReader({ nats }) {
  const context = testContext();
  const bus = new Bus(context, { url: nats.url, identity: { namespace: '', name: 'test' } });
  return async (kind, namespace, name) => {
    await bus.whenConnected(context.scope.signal);
    return readOne(bus, kind, kind.key(namespace, name));
  };
}

/** A cluster and a fleet. Starting a cluster costs seconds of CPU, so a file shares one. */
export async function startLab({ controllers, ...fleetOptions } = {}) {
  const [kube, fleet] = await Promise.all([startKubernetes({ controllers }), startFleet(fleetOptions)]);
  const startBridge = (args, { user = 'manager', name = 'east', cluster = kube, server, ...more } = {}) =>
    fleet.startService('kube-bridge', {
      args: ['--cluster', name, ...args],
      env: { KUBECONFIG: cluster.kubeconfig(user, server) },
      ...more,
    });
  return { kube, fleet, startBridge };
}
