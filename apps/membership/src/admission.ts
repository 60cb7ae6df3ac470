import { kinds, type Kind, type MemberRoll, type Mesh, type MeshMember, type Namespace } from '@muster/contracts';
import { isDnsLabel, isSame, MusterError } from '@muster/contracts/core';
import { isGenerated } from '@muster/domain/mesh';
import { DEFAULT_MESH, formatMeshRef, SOLE_NAME } from '@muster/domain/model';
import { nextVersion, titleOf } from '@muster/platform/store';
import type { MeshView } from '@muster/views/mesh';

const MOST_NAMED = 3;

function requireSoleName(kind: Kind, name: string): void {
  if (name === SOLE_NAME) return;
  throw new MusterError('invalid', `a namespace has only one ${kind.name}; name it ${SOLE_NAME}, not ${name}`);
}

export function admitNamespace(next: Namespace): Namespace {
  if (isDnsLabel(next.metadata.name)) return next;
  const cure = 'use up to 63 lower-case letters, digits and inner hyphens';
  throw new MusterError('invalid', `${next.metadata.name} is not a namespace's name; ${cure}`);
}

/** Its record is what says that the default mesh was made once, and is not to be made again. */
export function keepSystemNamespace({ metadata: { name } }: Namespace): Promise<void> {
  if (name !== DEFAULT_MESH.namespace) return Promise.resolve();
  return Promise.reject(new MusterError('conflict', `the Namespace ${name} is Muster's own; delete what is in it`));
}

export function admitMesh(view: MeshView, next: Mesh): Mesh {
  const { namespace, name } = next.metadata;
  const other = view.meshIn(namespace)?.metadata.name ?? name;
  if (other === name) return next;
  const cause = `the namespace ${namespace} already holds the Mesh ${other}, and can hold only one`;
  throw new MusterError('conflict', `${cause}; delete that, or put ${name} in another namespace`);
}

export function refuseWhileInUse(view: MeshView, { metadata }: Mesh): Promise<void> {
  const members = view.claimed
    .values(metadata.namespace)
    .filter(({ status }) => status.mesh === formatMeshRef(metadata))
    .map((namespace) => namespace.metadata.name)
    .sort();
  if (members.length === 0) return Promise.resolve();
  const more = members.length > MOST_NAMED ? ` and ${members.length - MOST_NAMED} more` : '';
  const title = titleOf(kinds.Mesh, metadata.namespace, metadata.name);
  const cause = `deleting ${title} would stop the traffic to its namespaces (${members.slice(0, MOST_NAMED).join(', ')}${more})`;
  return Promise.reject(new MusterError('conflict', `${cause}; take them out of it first, or use --force`));
}

export function admitMember(next: MeshMember, current: MeshMember | undefined, now: number): MeshMember {
  const { namespace, name } = next.metadata;
  requireSoleName(kinds.MeshMember, name);
  if (!current || isSame(next.spec.meshRef, current.spec.meshRef)) return next;
  // A user's member wins over one that was made for a roll, and is another object.
  if (isGenerated(current)) {
    return nextVersion({ ...next, status: { ...next.status, conditions: [], observedGeneration: 0 } }, undefined, now);
  }
  const title = titleOf(kinds.MeshMember, namespace, name);
  const cause = `spec.meshRef of ${title} is ${formatMeshRef(current.spec.meshRef)} and cannot change`;
  throw new MusterError('conflict', `${cause}; to move, first run "muster mesh leave ${namespace}"`);
}

export function admitRoll(next: MemberRoll): MemberRoll {
  requireSoleName(kinds.MemberRoll, next.metadata.name);
  return next;
}
