import { ROLES, type Caller } from '@muster/domain/model';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Api } from './api.ts';

export interface Session {
  readonly api: Api;
  readonly caller: Caller;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('A view was drawn before sign-in');
  return session;
}

/** A caller is shown only the namespaces that it reaches, so the role alone decides. */
export const mayWrite = ({ role }: Caller): boolean => ROLES.indexOf(role) >= ROLES.indexOf('operator');

export const mayBrake = (caller: Caller): boolean => mayWrite(caller) && caller.namespaces.length === 0;
