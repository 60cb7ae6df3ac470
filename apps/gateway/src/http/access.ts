import { MusterError } from '@muster/contracts/core';
import { requireNamespace, requireRole, type Caller, type Role } from '@muster/domain/model';
import type { Operation } from './route.ts';

export const leastRoleOf = ({ method, role }: Operation): Role => role ?? (method === 'GET' ? 'reader' : 'operator');

/** A route that says nothing is closed to whoever might see too much through it. */
export function requireAccess(route: Operation, caller: Caller, namespace: string): void {
  const { method, path, reach } = route;
  const deed = `${method} ${path}`;
  if (!(route.takesCheckIns && caller.role === 'check-in')) requireRole(leastRoleOf(route), deed, caller);
  if (namespace !== '') return requireNamespace(namespace, caller);
  if (caller.namespaces.length === 0 || reach === 'filtered') return;
  const cure = 'use a token that is not limited to some';
  throw new MusterError('forbidden', `${caller.name} may not ${deed}, which concerns every namespace; ${cure}`);
}
