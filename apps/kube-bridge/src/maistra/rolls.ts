import { namesOn } from '@muster/domain/mesh';
import { SOLE_NAME } from '@muster/domain/model';
import { nameIn, ownerReferenceTo } from '@muster/platform/kube';
import { listMembers } from '@muster/views/mesh';
import { MANAGE_ANNOTATION } from '../adapter.ts';
import type { Meshes } from './meshes.ts';
import {
  CLUSTER_WIDE_SELECTORS,
  CREATED_BY,
  FINALIZER,
  isClusterWide,
  isDeleting,
  isGeneratedMember,
  isGeneratedRoll,
  MADE_FOR_MEMBER,
  ROLLS,
  type Member,
  type Plane,
  type Roll,
} from './objects.ts';
import { RECONCILING, refusedRollStatus, rollStatus, type Fault, type RollFacts } from './status.ts';
import { hasFinalizer, remove, setFinalizer, setStatus } from './writes.ts';

const INVALID_NAME: Fault = {
  reason: 'ErrInvalidName',
  message: `a namespace has only one roll; name it ${SOLE_NAME}`,
};
const ABSENT: Fault = { reason: 'NamespaceNotExists', message: 'the namespace does not exist; it joins when created' };

/** Keeps a roll's finalizer and status, and the roll that nobody wrote. The key is that of a roll, which need not exist. */
export async function reconcileRoll(meshes: Meshes, key: string): Promise<void> {
  const { source } = meshes.rolls;
  const { namespace: home = '', name } = nameIn(key);
  const roll = source.get(key);
  if (name !== SOLE_NAME) {
    if (!roll || !meshes.bridge.manages(roll)) return;
    if (isDeleting(roll)) return setFinalizer(source, roll, false);
    return setStatus(source, roll, refusedRollStatus(roll, INVALID_NAME, meshes.bridge.context.clock.now()));
  }
  if (!roll) return generate(meshes, home);
  if (!meshes.managesRollIn(home)) return;
  if (isDeleting(roll)) return hasNoMembersLeft(meshes, home) ? setFinalizer(source, roll, false) : undefined;
  if (!hasFinalizer(roll)) return setFinalizer(source, roll, true);

  const plane = meshes.planeIn(home);
  if (isGeneratedRoll(roll)) {
    if (!isClusterWide(plane) && enrolledIn(meshes, home).length === 0) return remove(source, roll);
    const isOutdated = isClusterWide(plane) !== Boolean(roll.spec?.memberSelectors?.length);
    if (isOutdated || !meshes.bridge.manages(roll)) {
      const { metadata, spec } = generatedParts(meshes, plane);
      const annotations = { ...roll.metadata.annotations, [CREATED_BY]: undefined, ...metadata.annotations };
      const next = { ...roll, metadata: { ...roll.metadata, ...metadata, annotations }, spec };
      return source.api.replace(source, next).then(() => undefined);
    }
  }
  if (!meshes.knows(home)) return;
  const fault = faultOf(meshes, home, roll);
  const now = meshes.bridge.context.clock.now();
  const status = fault ? refusedRollStatus(roll, fault, now) : rollStatus(roll, factsOf(meshes, home), now);
  return setStatus(source, roll, status);
}

/** The members that users wrote, other than in the plane's own namespace. */
const enrolledIn = ({ membersByHome }: Meshes, home: string): Member[] =>
  membersByHome
    .values(home)
    .filter((member) => !isGeneratedMember(member) && !isDeleting(member) && member.metadata.namespace !== home);

/** Whether every member that was made for the roll has gone, or is wanted by the roll that takes its place. */
const hasNoMembersLeft = (meshes: Meshes, home: string): boolean =>
  meshes.membersByHome
    .values(home)
    .filter(isGeneratedMember)
    .every((member) => (isDeleting(member) ? !hasFinalizer(member) : meshes.isObsolete(member) === false));

function generatedParts(
  { bridge }: Meshes,
  plane: Plane | undefined,
): { metadata: Pick<Roll['metadata'], 'annotations' | 'ownerReferences'>; spec: Roll['spec'] } {
  // It must stay managed after what it was made for has gone, or its finalizer would stay too.
  const annotations: Record<string, string> = bridge.managesAll ? {} : { [MANAGE_ANNOTATION]: 'true' };
  return plane && isClusterWide(plane)
    ? {
        metadata: { annotations, ownerReferences: [ownerReferenceTo(plane)] },
        spec: { memberSelectors: CLUSTER_WIDE_SELECTORS },
      }
    : { metadata: { annotations: { ...annotations, [CREATED_BY]: MADE_FOR_MEMBER }, ownerReferences: [] }, spec: {} };
}

async function generate(meshes: Meshes, home: string): Promise<void> {
  const { source } = meshes.rolls;
  const { bridge } = meshes;
  const plane = meshes.planeIn(home);
  if (!plane || !source.served || !meshes.isActive(home)) return;
  const [member] = enrolledIn(meshes, home).filter((each) => bridge.manages(plane) || bridge.manages(each));
  const cause = isClusterWide(plane) ? plane : member;
  if (!cause || !(bridge.manages(plane) || bridge.manages(cause))) return;
  const { metadata, spec } = generatedParts(meshes, plane);
  const roll = {
    apiVersion: source.apiVersion,
    kind: ROLLS.kind,
    metadata: { ...metadata, namespace: home, name: SOLE_NAME, finalizers: [FINALIZER] },
    spec,
  };
  const { uid } = (await source.api.create(source, roll)).metadata;
  bridge.recorder.note(cause, { reason: 'Reconciled', message: `created the ${ROLLS.kind} in ${home}`, occasion: uid });
}

function faultOf(meshes: Meshes, home: string, roll: Roll): Fault | undefined {
  const [plane, ...more] = meshes.planesByHome.values(home);
  if (more.length > 0) {
    return { reason: 'ErrMultipleSMCPs', message: `the namespace ${home} holds several control planes; keep one` };
  }
  const refusal =
    meshes.refusalOf(roll) ??
    (plane && !meshes.view.meshIn(home) ? meshes.planes.outcomeOf(plane)?.refusal : undefined);
  return refusal && { reason: 'ReconcileError', message: refusal.message };
}

/** Of the namespaces that Muster has in the mesh, only those count that the roll names or this cluster holds. */
function factsOf(meshes: Meshes, home: string): RollFacts {
  const members = new Map(meshes.membersByHome.values(home).map((each) => [each.metadata.namespace ?? '', each]));
  members.delete(home);
  const others = new Map<string, Fault | undefined>();
  const stored = meshes.view.rollIn(home);
  if (stored) {
    const lists = listMembers(meshes.view, stored);
    const named = new Set(namesOn(stored.spec));
    const reasons = new Map<string, Fault>(lists.pendingReasons.map((each) => [each.namespace, each]));
    for (const name of lists.members) {
      const isComing = meshes.listedBy(name) !== undefined || meshes.memberIn(name) !== undefined;
      if (meshes.isActive(name)) others.set(name, reasons.get(name) ?? (isComing ? RECONCILING : undefined));
      else if (named.has(name)) others.set(name, ABSENT);
    }
  }
  return { plane: meshes.planeIn(home), members, others };
}
