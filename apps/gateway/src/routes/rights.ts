import { kinds, type Kind, type MemberRoll, type Mesh, type MeshMember, type Resource } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { requireNamespace, requireUseOf, type Caller } from '@muster/domain/model';

/** What a write needs beyond the right to write in its namespace: it must not reach into another. */
export function requireRightToWrite(kind: Kind, resource: Resource, caller: Caller): void {
  if (kind.name === kinds.MeshMember.name) requireUseOf((resource as MeshMember).spec.meshRef, caller);
  if (caller.namespaces.length === 0) return;
  const roll = kind.name === kinds.MemberRoll.name ? (resource as MemberRoll).spec : undefined;
  const selectors =
    kind.name === kinds.Mesh.name ? (resource as Mesh).spec.defaultMemberSelectors : (roll?.memberSelectors ?? []);
  if (selectors.length > 0 || roll?.members.some((name) => name.includes('*'))) {
    const cure = 'list namespaces by name, or use a token that is not limited to some';
    throw new MusterError('forbidden', `${caller.name} may not select namespaces by label or pattern; ${cure}`);
  }
  for (const namespace of roll?.members ?? []) requireNamespace(namespace, caller);
}
