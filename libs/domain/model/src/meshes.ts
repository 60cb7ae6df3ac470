import type { MeshRef } from '@muster/contracts';
import { isDnsLabel, isDnsSubdomain, MusterError } from '@muster/contracts/core';

/** The mesh that the first start creates. */
export const DEFAULT_MESH: MeshRef = { namespace: 'muster-system', name: 'default' };

/** The name of every MeshMember and MemberRoll, so that a namespace can hold only one of each. */
export const SOLE_NAME = 'default';

export const formatMeshRef = ({ namespace, name }: MeshRef): string => `${namespace}/${name}`;

export function parseMeshRef(text: string): MeshRef {
  const [namespace = '', name = '', ...rest] = text.split('/');
  if (isDnsLabel(namespace) && isDnsSubdomain(name) && rest.length === 0) return { namespace, name };
  const cure = `write NAMESPACE/NAME, as in ${formatMeshRef(DEFAULT_MESH)}`;
  throw new MusterError('invalid', `${JSON.stringify(text)} is not the name of a mesh; ${cure}`);
}

export const describeNoMesh = (namespace: string): string =>
  `the namespace ${namespace} is in no mesh, so its workloads get no traffic`;

export const howToJoin = (namespace: string): string => `run "muster mesh join ${namespace}"`;
