import { demandReach, demandRole, MusterError, type Caller } from '@muster/model';
import type { Route } from './route.ts';

/** A route that says nothing is closed to whoever might see too much through it. */
export function demandAccess({ method, path, role, reach }: Route, caller: Caller, namespace: string): void {
  const deed = `${method} ${path}`;
  demandRole(role ?? (method === 'GET' ? 'reader' : 'operator'), deed, caller);
  if (namespace !== '') return demandReach(namespace, caller);
  if (caller.namespaces.length === 0 || reach === 'filtered') return;
  throw new MusterError(
    'forbidden',
    `${caller.name} may not ${deed}, which concerns every namespace; use a token that is not limited to some`,
  );
}
