import type { MeshRef } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { formatMeshRef } from './meshes.ts';

export const ROLES = ['agent', 'check-in', 'reader', 'operator', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** Who asks, and what they may do. */
export interface Caller {
  readonly name: string;
  /** That of its token. */
  readonly description: string;
  readonly role: Role;
  /** Empty for all. */
  readonly namespaces: readonly string[];
  /** Meshes of other namespaces that it may use, as NAMESPACE/NAME. */
  readonly meshes: readonly string[];
  /** The names of the durable subscriptions that it was made for. */
  readonly subscriptions: readonly string[];
  /** The one check that the role check-in may set. */
  readonly checkIn?: Readonly<{ workload: string; check: string }>;
}

/** Whoever reaches a Muster that has no credentials. */
export const ANYONE: Caller = {
  name: 'anonymous',
  description: '',
  role: 'admin',
  namespaces: [],
  meshes: [],
  subscriptions: [],
};

/** The right to enrol a namespace in a mesh. It goes by the mesh's name, so the mesh need not exist. */
export function requireUseOf(mesh: MeshRef, { name, role, namespaces, meshes }: Caller): void {
  const title = formatMeshRef(mesh);
  const mayUse = reaches({ namespaces }, mesh.namespace) || meshes.includes(title);
  if (role === 'admin' || (role === 'operator' && mayUse)) return;
  throw new MusterError('forbidden', `${name} may not use the mesh ${title}; ask its admin for that right`);
}

/** `deed` is what the caller asks to do. Each role may do what those before it in `ROLES` may, but for joining. */
export function requireRole(least: Role, deed: string, { name, role }: Caller): void {
  if (ROLES.indexOf(role) >= ROLES.indexOf(least)) return;
  throw new MusterError('forbidden', `${name} has the role ${role}, and may not ${deed}; that needs the role ${least}`);
}

export const reaches = ({ namespaces }: Pick<Caller, 'namespaces'>, namespace: string): boolean =>
  namespaces.length === 0 || namespaces.includes(namespace);

export function requireNamespace(namespace: string, caller: Caller): void {
  if (reaches(caller, namespace)) return;
  const message = `${caller.name} has no rights in the namespace ${namespace}, only in ${caller.namespaces.join(', ')}`;
  throw new MusterError('forbidden', `${message}; use another token`);
}

type Subscription = Readonly<{ namespace: string; name: string }>;
type Grants = Pick<Caller, 'namespaces' | 'subscriptions'> & { readonly role: string };

/** Whoever takes a subscription's events keeps them from its other workers, so reading is not right enough. */
export function mayWorkOn({ namespace, name }: Subscription, grants: Grants): boolean {
  const { role, subscriptions } = grants;
  const isEntitled = role === 'reader' ? subscriptions.includes(name) : role === 'operator' || role === 'admin';
  return isEntitled && reaches(grants, namespace);
}

export function requireWorkOn(subscription: Subscription, caller: Caller): void {
  if (mayWorkOn(subscription, caller)) return;
  const { namespace, name } = subscription;
  const command = `muster token create --subscription ${name}${namespace && ` -n ${namespace}`}`;
  const cure = `use an operator's token, or one from "${command}"`;
  throw new MusterError('forbidden', `${caller.name} was not made for the subscription ${name}; ${cure}`);
}
