import { kinds, type MemberRoll } from '@muster/contracts';
import { namesOn } from '@muster/domain/mesh';
import type { MeshView } from './view.ts';

interface Pending {
  readonly namespace: string;
  readonly reason: string;
  readonly message: string;
}

/** Each is sorted. `members` holds the three after it. */
interface MemberLists {
  readonly members: readonly string[];
  readonly configuredMembers: readonly string[];
  readonly pendingMembers: readonly string[];
  readonly terminatingMembers: readonly string[];
  /** Why each pending one is. */
  readonly pendingReasons: readonly Pending[];
}

const ABSENT = { reason: 'NamespaceNotExists', message: 'the namespace does not exist; it joins on its first use' };
const UNPLACED = { reason: 'Reconciling', message: 'membership has yet to place it' };

/** The namespaces that are wanted in the roll's mesh and are not in it, by name. */
export function pendingOf(view: MeshView, { metadata: { namespace: home }, spec }: MemberRoll): Pending[] {
  const unclaimed = namesOn(spec)
    .filter((name) => name !== home && !view.claimed.keys(home).has(kinds.Namespace.key('', name)))
    .map((namespace) => ({ namespace, ...(view.namespace(namespace) ? UNPLACED : ABSENT) }));
  const refused = view.refused.values(home).flatMap(({ metadata, status }) => {
    const claims = status.claims.filter(({ meshNamespace }) => meshNamespace === home);
    return claims.map(({ reason, message }) => ({ namespace: metadata.name, reason, message }));
  });
  return [...unclaimed, ...refused].sort((a, b) => (a.namespace < b.namespace ? -1 : 1));
}

export function listMembers(view: MeshView, roll: MemberRoll): MemberLists {
  const pendingReasons = pendingOf(view, roll);
  const pending = new Set(pendingReasons.map(({ namespace }) => namespace));
  const joined = view.claimed.values(roll.metadata.namespace).filter(({ metadata }) => !pending.has(metadata.name));
  const namesOf = (terminating: boolean): string[] =>
    joined.flatMap(({ metadata, spec }) => (spec.terminating === terminating ? [metadata.name] : [])).sort();
  const [configuredMembers, terminatingMembers] = [namesOf(false), namesOf(true)];
  return {
    members: [...configuredMembers, ...pending, ...terminatingMembers].sort(),
    configuredMembers,
    pendingMembers: [...pending],
    terminatingMembers,
    pendingReasons,
  };
}
