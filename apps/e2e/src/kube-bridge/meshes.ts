import { kinds } from '@muster/contracts';
import { expect } from 'vitest';
import { typeOf } from './crds.ts';

export const NAMESPACES = typeOf('', ['v1'], 'Namespace');
export const ROLE_BINDINGS = typeOf('rbac.authorization.k8s.io', ['v1'], 'RoleBinding');
export const NETWORK_POLICIES = typeOf('networking.k8s.io', ['v1'], 'NetworkPolicy', 'networkpolicies');
export const PLANES = typeOf('maistra.io', ['v2', 'v1'], 'ServiceMeshControlPlane');
export const MEMBERS = typeOf('maistra.io', ['v1'], 'ServiceMeshMember');
export const ROLLS = typeOf('maistra.io', ['v1'], 'ServiceMeshMemberRoll');

export const MEMBER_OF = 'maistra.io/member-of';
export const CREATED_BY = 'maistra.io/created-by';
export const FINALIZER = 'maistra.io/istio-operator';

const objectOf = ({ apiVersion, kind }, metadata, rest) => ({ apiVersion, kind, metadata, ...rest });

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

/** Takes an object to stand for the one of its kind and name in the lab's cluster. */
export function meshTools(lab) {
  const get = (object) => lab.kube.api.get(endpointOf(object), object.metadata);
  const labelOf = async (name) => (await get(namespace(name))).metadata.labels[MEMBER_OF];
  return {
    get,
    musterMember: (name) => lab.stored(kinds.MeshMember, name, 'default'),
    musterRoll: (home) => lab.stored(kinds.MemberRoll, home, 'default'),
    labelOf,
    endpointOf,
    /** A text stands for a namespace. */
    async create(...objects) {
      for (const each of objects.map((one) => (typeof one === 'string' ? namespace(one) : one))) {
        await lab.kube.api.create(endpointOf(each), each);
      }
    },
    patch: (object, patch, subresource) => lab.kube.api.patch(endpointOf(object), object.metadata, patch, subresource),
    remove: (object) => lab.kube.api.delete(endpointOf(object), object.metadata),
    gone: (object) => expect.poll(() => get(object)).toBeUndefined(),
    labelled: (name, home) => expect.poll(() => labelOf(name)).toBe(home),
    status: (object) => expect.poll(async () => (await get(object))?.status),
    ready: (object) =>
      expect.poll(async () => (await get(object))?.status?.conditions.find(({ type }) => type === 'Ready')),
    eventsIn: async (name) => (await lab.kube.api.read(`/api/v1/namespaces/${name}/events`)).items,
  };
}
