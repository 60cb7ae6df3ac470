import type { MemberRoll, MeshClaim, MeshMember, MeshRef, Namespace, Resource } from '@muster/contracts';
import { MEMBERSHIP_MANAGER } from '@muster/contracts/core';
import { DEFAULT_MESH, formatMeshRef, type Finding } from '@muster/domain/model';
import { excludes, wants } from './wanted.ts';

/** Maistra's label for a namespace, whose value is the namespace of its mesh. */
export const MEMBER_OF = 'maistra.io/member-of';

export interface NamespaceFacts {
  /** Its status names the incumbent. */
  readonly namespace: Namespace;
  readonly member: MeshMember | undefined;
  /** At least those that want it, and the default mesh's. */
  readonly rolls: readonly MemberRoll[];
  /** The mesh that a namespace holds. */
  meshIn(namespace: string): MeshRef | undefined;
}

export interface Placement {
  /** Undefined if the namespace is in no mesh. */
  readonly mesh: MeshRef | undefined;
  /** The strongest first. At most one is met. */
  readonly claims: readonly MeshClaim[];
}

interface Candidate {
  readonly meshNamespace: string;
  readonly origin: 'member' | 'home' | 'roll' | 'default';
  /** Undefined while it is missing. */
  readonly mesh: MeshRef | undefined;
}

type Refusal = Pick<MeshClaim, 'reason' | 'message'>;

export const isGenerated = ({ status }: Resource): boolean => status.managedBy === MEMBERSHIP_MANAGER;

/** Which mesh a namespace belongs in. Reasons have Maistra's names, so that what watches for them keeps working. */
export function evaluateNamespace(facts: NamespaceFacts): Placement {
  const { spec, status } = facts.namespace;
  const candidates = candidatesFor(facts);
  const strongest = candidates.find(({ origin, mesh }) => origin === 'member' || mesh);
  const isTooLate = spec.terminating && strongest?.mesh !== undefined && formatMeshRef(strongest.mesh) !== status.mesh;

  function refusalOf(candidate: Candidate): Refusal {
    if (isTooLate && candidate.mesh) {
      return { reason: 'NamespaceNotExists', message: 'the namespace is being deleted' };
    }
    if (candidate === strongest && candidate.mesh) return { reason: '', message: '' };
    return candidate.mesh && strongest ? lostTo(strongest, facts) : missing(candidate, facts);
  }

  const claims = candidates.map((candidate) => {
    return { meshNamespace: candidate.meshNamespace, origin: candidate.origin, ...refusalOf(candidate) };
  });
  return { mesh: isTooLate ? undefined : strongest?.mesh, claims };
}

/** One for each mesh: a user's member, then the incumbent, the namespace's own mesh, and the rolls by name. */
function candidatesFor(facts: NamespaceFacts): Candidate[] {
  const { namespace, member, rolls } = facts;
  const { name, labels } = namespace.metadata;
  const candidate = (origin: Candidate['origin'], meshNamespace: string): Candidate => {
    return { origin, meshNamespace, mesh: facts.meshIn(meshNamespace) };
  };
  // The member that was made for it outlasts a deletion of the Namespace.
  const incumbent = namespace.status.mesh === '' ? member?.spec.meshRef.namespace : namespace.status.mesh.split('/')[0];
  // A cluster's label outlasts the store, and says who had the namespace before Muster came.
  const precedenceOf = ({ meshNamespace }: Candidate): number =>
    meshNamespace === labels[MEMBER_OF] ? 2 : Number(meshNamespace === incumbent);

  const wanting = rolls
    .filter(({ metadata, spec }) => metadata.namespace !== name && wants(spec, name, labels))
    .map(({ metadata }) => metadata.namespace)
    .sort();
  const others = [
    ...(facts.meshIn(name) ? [candidate('home', name)] : []),
    ...wanting.map((meshNamespace) => candidate('roll', meshNamespace)),
  ].sort((a, b) => precedenceOf(b) - precedenceOf(a));

  if (member && !isGenerated(member)) {
    const { meshRef } = member.spec;
    const own = candidate('member', meshRef.namespace);
    const rivals = others.filter(({ meshNamespace }) => meshNamespace !== meshRef.namespace);
    return [{ ...own, mesh: own.mesh?.name === meshRef.name ? own.mesh : undefined }, ...rivals];
  }
  const fallback = candidate('default', DEFAULT_MESH.namespace);
  const isExcluded = rolls.some(
    ({ metadata, spec }) => metadata.namespace === DEFAULT_MESH.namespace && excludes(spec, name),
  );
  const isUnclaimed = name === 'default' && !isExcluded && others.every(({ mesh }) => !mesh);
  return isUnclaimed && fallback.mesh?.name === DEFAULT_MESH.name ? [fallback, ...others] : others;
}

function missing({ origin, meshNamespace }: Candidate, facts: NamespaceFacts): Refusal {
  const reason = 'ErrorControlPlaneMissing';
  if (origin !== 'member' || !facts.member) {
    return { reason, message: `there is no Mesh in the namespace ${meshNamespace}; create one` };
  }
  const other = facts.meshIn(meshNamespace);
  const cure = other ? `the mesh in that namespace is named ${other.name}` : 'it joins when that is created';
  return { reason, message: `there is no Mesh ${formatMeshRef(facts.member.spec.meshRef)}; ${cure}` };
}

function lostTo({ origin, meshNamespace, mesh }: Candidate, { member }: NamespaceFacts): Refusal {
  const reason = 'ReferencesDifferentControlPlane';
  const winner = mesh ?? member?.spec.meshRef;
  const title = winner ? formatMeshRef(winner) : meshNamespace;
  if (origin === 'member') return { reason, message: `its MeshMember asks for ${title}; it moves once that is gone` };
  if (origin === 'home') return { reason, message: `it holds the mesh ${title}; it moves once that is gone` };
  return { reason, message: `it is in the mesh ${title}; it moves once that mesh's roll lets go` };
}

/** `Reconciled` and `Ready`, both true unless there is a refusal. */
export function conditionsOf({ reason, message }: Refusal = { reason: '', message: '' }): Finding[] {
  return ['Reconciled', 'Ready'].map((type) => ({ type, status: reason === '' ? 'True' : 'False', reason, message }));
}
