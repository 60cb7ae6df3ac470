import { readFileSync } from 'node:fs';
import { DEFINITIONS, installDefinitions, typeOf } from './crds.ts';
import { ago, conditionIn, createNode } from './repairs.ts';

const GROUP = 'cluster.x-k8s.io';
const typeNamed = (kind) => typeOf(GROUP, ['v1beta2', 'v1beta1'], kind);
export const [CLUSTERS, MACHINES, CHECKS] = ['Cluster', 'Machine', 'MachineHealthCheck'].map(typeNamed);
export const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';
export const HEALTH = 'HealthCheckSucceeded';
export const OWNER = 'OwnerRemediated';
export const EXTERNAL = 'ExternallyRemediated';
export const SECRETS = { apiVersion: 'v1', plural: 'secrets' };
export const MANAGED = { 'muster.dev/manage': 'true' };
export const PAUSED = { 'cluster.x-k8s.io/paused': '' };
export const HANDED_OVER = { ...PAUSED, ...MANAGED };

export const clusterApiTypes = (version = 'v1beta2') =>
  [CLUSTERS, MACHINES, CHECKS].map((type) => ({ ...type, apiVersion: `${GROUP}/${version}` }));

/** With `v1beta1`, as in a release that has no later version. */
export async function installClusterApi(kube, version = 'v1beta2') {
  const types = [CLUSTERS, MACHINES, CHECKS];
  await installDefinitions(kube, 'cluster-api', types);
  if (version === 'v1beta2') return;
  for (const { plural } of types) {
    const name = { name: `${plural}.${GROUP}` };
    const { spec } = await kube.api.get(DEFINITIONS, name);
    const versions = spec.versions.map((each) => ({
      ...each,
      served: each.name === version,
      storage: each.name === version,
    }));
    await kube.api.patch(DEFINITIONS, name, { spec: { versions } });
  }
}

export const secretData = (kubeconfig) => ({ value: Buffer.from(kubeconfig).toString('base64') });

/**
 * A Cluster whose Nodes are in `home`, with the Machines NAME-0 and so on. Each has a ready Node of its own name, unless
 * `nodes` names them.
 */
export async function createCluster(kube, home, name, { size = 3, nodes, kubeconfig, version = 'v1beta2' } = {}) {
  const apiVersion = `${GROUP}/${version}`;
  const endpoint = ({ plural }) => ({ apiVersion, plural });
  const place = (own) => ({ namespace: 'default', name: own });
  const create = async (type, metadata, spec, status) => {
    const made = await kube.api.create(endpoint(type), { apiVersion, kind: type.kind, metadata, spec });
    return status ? kube.api.patch(endpoint(type), metadata, { status }, 'status') : made;
  };

  const cluster = {
    get: (type, own) => kube.api.get(endpoint(type), place(own)),
    patch: (type, own, body, subresource) => kube.api.patch(endpoint(type), place(own), body, subresource),
    delete: (type, own) => kube.api.delete(endpoint(type), place(own)),
    condition: async (machine, type) => conditionIn((await cluster.get(MACHINES, machine)).status?.conditions, type),
    status: async (check = name) => (await cluster.get(CHECKS, check)).status,
    addMachine: (own, node, metadata = {}) =>
      create(
        MACHINES,
        { ...place(own), labels: { [CLUSTER_NAME]: name, pool: 'workers' }, ...metadata },
        {
          clusterName: name,
          bootstrap: { dataSecretName: 'boot' },
          infrastructureRef: { apiGroup: 'metal.example', kind: 'Metal', name: own },
        },
        node && { nodeRef: { name: node } },
      ),
    addCheck: ({ own = name, annotations = HANDED_OVER, timeoutSeconds = 60, ...spec } = {}) =>
      create(
        CHECKS,
        { ...place(own), annotations },
        {
          clusterName: name,
          selector: { matchLabels: { pool: 'workers' } },
          ...(version === 'v1beta2' && {
            checks: {
              unhealthyNodeConditions: ['False', 'Unknown'].map((status) => ({
                type: 'Ready',
                status,
                timeoutSeconds,
              })),
            },
          }),
          ...spec,
        },
      ),
  };

  const conditions = ['ControlPlaneInitialized', 'InfrastructureReady'].map((type) => ({
    type,
    status: 'True',
    reason: 'Done',
    message: 'done',
    lastTransitionTime: ago(3600),
  }));
  const data = secretData(kubeconfig ?? readFileSync(home.kubeconfig('observer')));
  await Promise.all([
    create(CLUSTERS, place(name), { paused: false }, { conditions }),
    kube.api.create(SECRETS, { metadata: place(`${name}-kubeconfig`), data }),
    ...Array.from({ length: nodes?.length ?? size }, async (_, index) => {
      const own = `${name}-${index}`;
      if (!nodes) await createNode(home, own);
      await cluster.addMachine(own, nodes?.[index] ?? own);
    }),
  ]);
  return cluster;
}
