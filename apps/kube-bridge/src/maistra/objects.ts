import { isSame } from '@muster/contracts/core';
import { MEMBER_OF } from '@muster/domain/mesh';
import { SOLE_NAME } from '@muster/domain/model';
import { customType, type Condition, type KubeObject } from '@muster/platform/kube';

export const FINALIZER = 'maistra.io/istio-operator';
export const CREATED_BY = 'maistra.io/created-by';
export const MADE_FOR_ROLL = 'servicemeshmemberroll-controller';
export const MADE_FOR_MEMBER = 'servicemeshmember-controller';
export const CLUSTER_WIDE_SELECTORS = [{ matchLabels: { 'istio-injection': 'enabled' } }];

export interface Status {
  readonly observedGeneration?: number;
  readonly meshGeneration?: number;
  readonly meshReconciledVersion?: string;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly conditions?: readonly Condition[] | null;
}

export interface Plane extends KubeObject {
  readonly spec?: { readonly mode?: string };
  readonly status?: { readonly operatorVersion?: string };
}

export interface Member extends KubeObject {
  readonly spec?: { readonly controlPlaneRef?: { readonly name?: string; readonly namespace?: string } };
  readonly status?: Status;
}

export interface RollStatus extends Status {
  readonly members?: readonly string[] | null;
  readonly configuredMembers?: readonly string[] | null;
  readonly pendingMembers?: readonly string[] | null;
  readonly terminatingMembers?: readonly string[] | null;
  readonly memberStatuses?: readonly { readonly namespace: string; readonly conditions: readonly Condition[] }[] | null;
}

export interface Roll extends KubeObject {
  readonly spec?: { readonly members?: readonly string[] | null; readonly memberSelectors?: readonly object[] };
  readonly status?: RollStatus;
}

export const PLANES = customType<Plane>('ServiceMeshControlPlane', 'maistra.io', 'v2', 'v1');
export const MEMBERS = customType<Member>('ServiceMeshMember', 'maistra.io', 'v1');
export const ROLLS = customType<Roll>('ServiceMeshMemberRoll', 'maistra.io', 'v1');

export const soleKeyIn = (namespace: string): string => `${namespace}/${SOLE_NAME}`;

export const isDeleting = ({ metadata }: KubeObject): boolean => metadata.deletionTimestamp !== undefined;

export const isClusterWide = (plane: Plane | undefined): boolean => plane?.spec?.mode === 'ClusterWide';

/** A mesh is known by its home: the namespace of its control plane. */
export const homeOf = ({ spec }: Member): string => spec?.controlPlaneRef?.namespace ?? '';

/** The mesh that a namespace's label names, or that a copy was made for. */
export const labelOf = (object: KubeObject | undefined): string | undefined => object?.metadata.labels?.[MEMBER_OF];

export const isGeneratedMember = ({ metadata }: Member): boolean =>
  metadata.annotations?.[CREATED_BY] === MADE_FOR_ROLL;

/** Whether a controller made it, for a member or for a cluster-wide plane, and nobody has changed its spec since. */
export function isGeneratedRoll({ metadata, spec }: Roll): boolean {
  if (spec?.members?.length) return false;
  if (!spec?.memberSelectors?.length) return metadata.annotations?.[CREATED_BY] === MADE_FOR_MEMBER;
  const isOwned = metadata.ownerReferences?.some(({ kind }) => kind === PLANES.kind) ?? false;
  return isOwned && isSame(spec.memberSelectors, CLUSTER_WIDE_SELECTORS);
}
