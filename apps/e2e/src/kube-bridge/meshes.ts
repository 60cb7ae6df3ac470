import { kinds } from '@muster/contracts';
import { metricIn } from '@muster/testing';
import { expect, vi } from 'vitest';
import { NAMESPACES } from '../../../kube-bridge/src/core-types.ts';
import { NETWORK_POLICIES, ROLE_BINDINGS } from '../../../kube-bridge/src/maistra/copies.ts';
import { MEMBERS, PLANES, ROLLS } from '../../../kube-bridge/src/maistra/objects.ts';
import { installDefinitions } from './crds.ts';
import { startLab, storeReader } from './lab.ts';

export const MEMBER_OF = 'maistra.io/member-of';
export const CREATED_BY = 'maistra.io/created-by';
export const FINALIZER = 'maistra.io/istio-operator';

const objectOf = ({ group, versions, kind }, metadata, rest) => ({
  apiVersion: [group, versions[0]].filter(Boolean).join('/'),
  kind,
  metadata,
  ...rest,
});

export const namespace = (name, labels) => objectOf(NAMESPACES, { name, labels });
export const plane = (home, spec = {}, name = 'basic') => objectOf(PLANES, { namespace: home, name }, { spec });
export const roll = (home, spec = {}, more = {}) =>
  objectOf(ROLLS, { namespace: home, name: 'default', ...more }, { spec });
export const member = (name, home, more = {}, planeName = 'basic') =>
  objectOf(
    MEMBERS,
    { namespace: name, name: 'default', ...more },
    { spec: { controlPlaneRef: { name: planeName, namespace: home } } },
  );
export const binding = (home, name, labels = { 'maistra.io/owner': home }, roleRef = {}) =>
  objectOf(
    ROLE_BINDINGS,
    { namespace: home, name, labels },
    {
      roleRef: { apiGroup: ROLE_BINDINGS.group, kind: 'ClusterRole', name: 'system:node', ...roleRef },
      subjects: [{ kind: 'ServiceAccount', name: 'istiod', namespace: home }],
    },
  );
export const policy = (home, name, annotations) =>
  objectOf(
    NETWORK_POLICIES,
    { namespace: home, name, labels: { 'maistra.io/owner': home }, annotations },
    { spec: { podSelector: {} } },
  );

const endpointOf = ({ apiVersion, kind }) => ({
  apiVersion,
  plural: `${kind.toLowerCase().replace(/y$/, 'ie').replace(/sh$/, 'she')}s`,
});

/** A lab with Maistra's definitions, in which an object stands for the one of its kind and name in the cluster. */
export async function startMeshLab() {
  const lab = await startLab({ controllers: ['namespace'] });
  const { api } = lab.kube;
  await installDefinitions(lab.kube, 'maistra', [PLANES, MEMBERS, ROLLS]);
  for (const home of ['muster-system', 'istio-system'].map((name) => namespace(name)))
    await api.create(endpointOf(home), home);
  const get = (object) => api.get(endpointOf(object), object.metadata);
  const read = storeReader(lab.fleet);
  const labelOf = async (name) => (await get(namespace(name))).metadata.labels[MEMBER_OF];
  return {
    ...lab,
    get,
    musterMember: (name) => read(kinds.MeshMember, name, 'default'),
    musterRoll: (home) => read(kinds.MemberRoll, home, 'default'),
    labelOf,
    endpointOf,
    /** A text stands for a namespace. */
    async create(...objects) {
      for (const each of objects.map((one) => (typeof one === 'string' ? namespace(one) : one))) {
        await api.create(endpointOf(each), each);
      }
    },
    patch: (object, patch, subresource) => api.patch(endpointOf(object), object.metadata, patch, subresource),
    remove: (object) => api.delete(endpointOf(object), object.metadata),
    gone: (object) => expect.poll(() => get(object)).toBeUndefined(),
    labelled: (name, home) => expect.poll(() => labelOf(name)).toBe(home),
    status: (object) => expect.poll(async () => (await get(object))?.status),
    ready: (object) =>
      expect.poll(async () => (await get(object))?.status?.conditions.find(({ type }) => type === 'Ready')),
    eventsIn: async (name) => (await api.read(`/api/v1/namespaces/${name}/events`)).items,
  };
}

export const metricOf = async (bridge, name) => metricIn(await (await fetch(`${bridge.url}/metrics`)).text(), name);

/** Waits until the bridge's queues have been idle for a while. */
export async function rest(bridge) {
  let passes;
  await vi.waitUntil(async () => passes === (passes = await metricOf(bridge, 'muster_queue_passes_total')), {
    interval: 400,
    timeout: 30_000,
  });
}
