import type { MeshRef } from '@muster/contracts';
import { MusterError } from './errors.ts';
import { formatMeshRef } from './meshes.ts';

export const ROLES = ['agent', 'reader', 'operator', 'admin'] as const;

/** Who asks, and what they may do. */
export interface Caller {
  readonly name: string;
  readonly role: (typeof ROLES)[number];
  /** Empty for all. */
  readonly namespaces: readonly string[];
  /** Meshes of other namespaces that it may use, as NAMESPACE/NAME. */
  readonly meshes: readonly string[];
}

/** Whoever reaches a Muster that has no credentials. */
export const ANYONE: Caller = { name: 'anonymous', role: 'admin', namespaces: [], meshes: [] };

/** The right to enrol a namespace in a mesh. It goes by the mesh's name, so the mesh need not exist. */
export function demandUseOf(mesh: MeshRef, { name, role, namespaces, meshes }: Caller): void {
  const title = formatMeshRef(mesh);
  const reaches = namespaces.length === 0 || namespaces.includes(mesh.namespace) || meshes.includes(title);
  if (role === 'admin' || (role === 'operator' && reaches)) return;
  throw new MusterError('forbidden', `${name} may not use the mesh ${title}; ask its admin for that right`);
}

/** `deed` is what the caller asks to do, as in "write a Webhook". */
export function demandAdmin(deed: string, { name, role }: Caller): void {
  if (role !== 'admin') throw new MusterError('forbidden', `${name} may not ${deed}; ask an admin to do it`);
}
