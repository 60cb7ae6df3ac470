import { dated, holds, type Condition } from '@muster/platform/kube';
import { homeOf, isDeleting, type Member, type Plane, type Roll, type RollStatus, type Status } from './objects.ts';

export interface Fault {
  readonly reason: string;
  readonly message: string;
}

export interface RollFacts {
  readonly plane: Plane | undefined;
  /** The members that refer to the roll's namespace, by their own. */
  readonly members: ReadonlyMap<string, Member>;
  /** The other namespaces that the mesh wants, each with the reason why it is not in, unless it is. */
  readonly others: ReadonlyMap<string, Fault | undefined>;
}

const NAMES_SHOWN = 3;

export const RECONCILING: Fault = { reason: 'Reconciling', message: 'the namespace has yet to be configured' };

const conditionOf = (type: string, fault: Fault | undefined, previous: Status['conditions'], now: number): Condition =>
  dated({ type, status: fault ? 'False' : 'True', reason: fault?.reason, message: fault?.message }, previous, now);

const versionOf = (plane: Plane | undefined): Status =>
  plane
    ? {
        meshGeneration: plane.metadata.generation,
        meshReconciledVersion: `${plane.status?.operatorVersion ?? 'muster'}-${plane.metadata.generation ?? 0}`,
      }
    : {};

export function memberStatus(member: Member, plane: Plane | undefined, fault: Fault | undefined, now: number): Status {
  const { metadata, spec, status } = member;
  const wanted = `${homeOf(member)}/${spec?.controlPlaneRef?.name ?? ''}`;
  return {
    observedGeneration: metadata.generation,
    // It is the record of which mesh to clean up after, should the reference be changed behind the webhook's back.
    annotations: { controlPlaneRef: (fault && status?.annotations?.controlPlaneRef) ?? wanted },
    conditions: ['Reconciled', 'Ready'].map((type) => conditionOf(type, fault, status?.conditions, now)),
    ...versionOf(fault ? undefined : plane),
  };
}

/** For a roll that cannot be acted on. Its lists stay as they are. */
export const refusedRollStatus = ({ metadata, status }: Roll, fault: Fault, now: number): RollStatus => ({
  ...status,
  observedGeneration: metadata.generation,
  conditions: [conditionOf('Ready', fault, status?.conditions, now)],
});

export function rollStatus({ metadata, status }: Roll, { plane, members, others }: RollFacts, now: number): RollStatus {
  const before = new Map(status?.memberStatuses?.map(({ namespace, conditions }) => [namespace, conditions]));
  const rows = [...new Set([...members.keys(), ...others.keys()])].sort().map((namespace) => {
    const member = members.get(namespace);
    const fault = member ? RECONCILING : others.get(namespace);
    const conditions = member?.status?.conditions ?? [conditionOf('Reconciled', fault, before.get(namespace), now)];
    const isTerminating = member !== undefined && isDeleting(member);
    const isConfigured = plane !== undefined && !isTerminating && holds(conditions, 'Reconciled');
    const isCurrent = isConfigured && (!member || member.status?.meshGeneration === plane.metadata.generation);
    return { namespace, conditions, isTerminating, isConfigured, isPending: !isCurrent && !isTerminating };
  });
  const namesOf = (test: (row: (typeof rows)[number]) => boolean): string[] =>
    rows.filter(test).map(({ namespace }) => namespace);
  const [configuredMembers, pendingMembers] = [namesOf((row) => row.isConfigured), namesOf((row) => row.isPending)];
  const fault = plane ? waitingFor(pendingMembers) : missingPlane(metadata.namespace ?? '');
  const ready = conditionOf('Ready', fault, status?.conditions, now);
  return {
    observedGeneration: metadata.generation,
    annotations: { configuredMemberCount: `${configuredMembers.length}/${rows.length}` },
    conditions: [fault ? ready : { ...ready, reason: 'Configured', message: 'all namespaces are configured' }],
    members: namesOf(() => true),
    configuredMembers,
    pendingMembers,
    terminatingMembers: namesOf((row) => row.isTerminating),
    memberStatuses: rows.map(({ namespace, conditions }) => ({ namespace, conditions })),
    ...versionOf(plane),
  };
}

const missingPlane = (home: string): Fault => ({
  reason: 'ErrSMCPMissing',
  message: `there is no ServiceMeshControlPlane in the namespace ${home}; create one`,
});

function waitingFor(pending: readonly string[]): Fault | undefined {
  if (pending.length === 0) return undefined;
  const names = pending.slice(0, NAMES_SHOWN).join(', ') + (pending.length > NAMES_SHOWN ? ' and others' : '');
  return { reason: 'ReconcileError', message: `waits for ${names}; status.memberStatuses says why` };
}
