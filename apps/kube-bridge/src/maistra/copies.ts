import { hasCode, isSame } from '@muster/contracts/core';
import { MEMBER_OF } from '@muster/domain/mesh';
import {
  builtInType,
  pathOf,
  type Informer,
  type Informers,
  type KubeObject,
  type ResourceType,
} from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import { toGrantRole } from '../rights.ts';
import { labelOf } from './objects.ts';
import { remove } from './writes.ts';

const OWNER = 'maistra.io/owner';
/** Only these words tell the API server's refusal of a role from its other refusals. */
const ESCALATION = 'attempting to grant RBAC permissions';
const DROPPED_LABELS = [OWNER, 'maistra.io/owner-name', 'app.kubernetes.io/version'];

interface Copyable extends KubeObject {
  readonly roleRef?: { readonly kind: string; readonly name: string };
  readonly subjects?: readonly object[];
  readonly spec?: object;
}

export const ROLE_BINDINGS = builtInType<Copyable>('RoleBinding', 'rbac.authorization.k8s.io');
export const NETWORK_POLICIES = builtInType<Copyable>('NetworkPolicy', 'networking.k8s.io');

function isForMembers({ metadata, roleRef }: Copyable, isClusterWide: boolean): boolean {
  if (!roleRef) return metadata.annotations?.['maistra.io/internal'] === undefined;
  return roleRef.kind === 'ClusterRole' && !(isClusterWide && metadata.name.startsWith('istiod-'));
}

const essenceOf = ({ metadata: { labels, annotations = {} }, roleRef, subjects, spec }: Copyable): object => ({
  metadata: { labels, annotations },
  roleRef,
  subjects,
  spec,
});

function copyOf(original: Copyable, namespace: string, home: string): Copyable {
  const { name, labels = {}, annotations } = original.metadata;
  const kept = Object.entries(labels).filter(([key]) => !DROPPED_LABELS.includes(key));
  const metadata = { namespace, name, labels: { ...Object.fromEntries(kept), [MEMBER_OF]: home }, annotations };
  return {
    ...original,
    metadata: { ...metadata, uid: '', resourceVersion: '', creationTimestamp: original.metadata.creationTimestamp },
  };
}

/** The objects of one type that a mesh hands down from its own namespace to its members. */
export class Copies {
  readonly originals: Informer<Copyable>;
  readonly copies: Informer<Copyable>;
  readonly #originalsByHome: SecondaryIndex<Copyable>;
  readonly #copiesByNamespace: SecondaryIndex<Copyable>;

  constructor(informers: Informers, type: ResourceType<Copyable>) {
    this.originals = informers.of({ ...type, labelSelector: OWNER });
    this.copies = informers.of({ ...type, labelSelector: `${MEMBER_OF},!${OWNER}` });
    this.#originalsByHome = this.originals.index(({ metadata: { namespace = '', labels } }) =>
      labels?.[OWNER] === namespace ? [namespace] : [],
    );
    this.#copiesByNamespace = this.copies.index(({ metadata }) => [metadata.namespace ?? '']);
  }

  /** Brings a member's copies up to date. Returns what stands in the way of any of them. */
  async keep(namespace: string, home: string, isClusterWide: boolean): Promise<string[]> {
    const originals = this.#originalsByHome.values(home).filter((each) => isForMembers(each, isClusterWide));
    const names = new Set(originals.map(({ metadata }) => metadata.name));
    for (const copy of this.#copiesByNamespace.values(namespace)) {
      if (labelOf(copy) === home && !names.has(copy.metadata.name)) await remove(this.copies, copy);
    }
    const obstacles: string[] = [];
    for (const original of originals) {
      const { kind, metadata, roleRef } = original;
      try {
        if (await this.#put(copyOf(original, namespace, home))) continue;
        obstacles.push(`the ${kind} ${metadata.name} exists and is not this mesh's; rename or delete it`);
      } catch (error) {
        if (!roleRef || !hasCode(error, 'forbidden') || !error.message.includes(ESCALATION)) throw error;
        obstacles.push(`the ${kind} ${metadata.name} is not copied; ${toGrantRole(roleRef.name)}`);
      }
    }
    return obstacles.sort();
  }

  /** Asks the API server itself, since a copy that the informer has yet to see would stay for ever. */
  async removeAll(namespace: string, home: string): Promise<void> {
    const { copies } = this;
    const query = { labelSelector: `${MEMBER_OF}=${home},!${OWNER}` };
    const { items } = await copies.api.read<{ items: KubeObject[] }>(pathOf(copies, { namespace }), { query });
    for (const copy of items) await remove(copies, copy);
  }

  /** False if the name is taken by something else. */
  async #put(wanted: Copyable): Promise<boolean> {
    const { copies } = this;
    const { namespace = '', name } = wanted.metadata;
    const current = copies.get(`${namespace}/${name}`) ?? (await copies.api.get<Copyable>(copies, wanted.metadata));
    if (!current) return copies.api.create(copies, wanted).then(() => true);
    if (labelOf(current) !== labelOf(wanted) || current.metadata.labels?.[OWNER] !== undefined) return false;
    if (isSame(essenceOf(current), essenceOf(wanted))) return true;
    if (isSame(current.roleRef, wanted.roleRef)) {
      const { labels, annotations } = wanted.metadata;
      const next = { ...wanted, metadata: { ...current.metadata, labels, annotations } };
      await copies.api.replace(copies, next);
    } else {
      // Kubernetes lets no binding change its role.
      await remove(copies, current);
      await copies.api.create(copies, wanted);
    }
    return true;
  }
}
