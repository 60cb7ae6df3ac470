import { kinds, type MemberRoll, type Mesh, type MeshMember } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { formatProblem, isOfKind, translate, type Manifest } from '@muster/domain/manifests';
import { formatMeshRef } from '@muster/domain/model';
import { MEMBERS, PLANES, ROLLS } from '../maistra/objects.ts';

/** The resourceAttributes of a SubjectAccessReview. With no namespace it asks about all. */
export interface Access {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
}

export type Demand =
  | { readonly kind: 'nothing' }
  | { readonly kind: 'invalid'; readonly message: string }
  | { readonly kind: 'use'; readonly access: Access }
  /** The right to update pods: in these namespaces, or in all. */
  | { readonly kind: 'list'; readonly namespaces: readonly string[] | 'all' };

/** The resources of each API group that are reviewed, and the one on which `use` is asked for. */
export const GUARDED = [
  { group: PLANES.group, meshes: PLANES.plural, others: [MEMBERS.plural, ROLLS.plural], ref: 'controlPlaneRef' },
  {
    group: 'muster.dev',
    meshes: kinds.Mesh.plural,
    others: [kinds.MeshMember.plural, kinds.MemberRoll.plural],
    ref: 'meshRef',
  },
] as const;

export interface Write {
  readonly resource: { readonly group: string; readonly resource: string };
  readonly namespace: string;
  readonly object: unknown;
  readonly oldObject?: unknown;
}

const NOTHING: Demand = { kind: 'nothing' };

/** What it takes for a write to be admitted. */
export function demandOf({ resource: { group, resource }, namespace, object, oldObject }: Write): Demand {
  const guarded = GUARDED.find((each) => each.group === group && [each.meshes, ...each.others].includes(resource));
  if (!guarded) return NOTHING;
  const { manifests, errors } = translate(object, { namespace });
  const [next] = manifests;
  if (!next) {
    return {
      kind: 'invalid',
      message: errors.slice(0, 5).map(formatProblem).join('\n') || `it is none of the ${resource}`,
    };
  }
  const before: Manifest[] = oldObject ? translate(oldObject, { namespace }).manifests : [];
  if (isOfKind(kinds.MeshMember)(next)) {
    return ofMember(next.resource, before.find(isOfKind(kinds.MeshMember))?.resource, guarded);
  }
  if (isOfKind(kinds.MemberRoll)(next)) return ofRoll(next.resource, before.find(isOfKind(kinds.MemberRoll))?.resource);
  return isOfKind(kinds.Mesh)(next) ? ofMesh(next.resource, before.find(isOfKind(kinds.Mesh))?.resource) : NOTHING;
}

function ofMember({ spec }: MeshMember, old: MeshMember | undefined, guarded: (typeof GUARDED)[number]): Demand {
  if (old && !isSame(spec.meshRef, old.spec.meshRef)) {
    const cause = `spec.${guarded.ref} is ${formatMeshRef(old.spec.meshRef)} and cannot change`;
    return { kind: 'invalid', message: `${cause}; to move, delete this member and create another` };
  }
  const { namespace, name } = spec.meshRef;
  return { kind: 'use', access: { verb: 'use', group: guarded.group, resource: guarded.meshes, namespace, name } };
}

function ofRoll({ metadata, spec }: MemberRoll, old: MemberRoll | undefined): Demand {
  if (spec.memberSelectors.length > 0 || spec.members.some((entry) => entry.includes('*'))) {
    return { kind: 'list', namespaces: 'all' };
  }
  const known = new Set([metadata.namespace, ...(old?.spec.members ?? [])]);
  const namespaces = spec.members.filter((name) => !known.has(name));
  return namespaces.length > 0 ? { kind: 'list', namespaces } : NOTHING;
}

/** Its selectors become those of a roll that no webhook would otherwise see a user write. */
function ofMesh({ spec: { defaultMemberSelectors } }: Mesh, old: Mesh | undefined): Demand {
  const isNew = defaultMemberSelectors.length > 0 && !isSame(defaultMemberSelectors, old?.spec.defaultMemberSelectors);
  return isNew ? { kind: 'list', namespaces: 'all' } : NOTHING;
}
