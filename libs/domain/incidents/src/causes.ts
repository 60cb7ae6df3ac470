import type { Incident, IncidentCause } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';

type CauseType = 'service' | 'host' | 'zone' | 'repairs-exhausted' | 'repairs-stopped' | 'muster';

export const causeOf = (type: CauseType, namespace: string, name: string): IncidentCause => ({
  type,
  namespace,
  name,
  service: type === 'service' ? name : '',
});

export const serviceKey = (namespace: string, service: string): string => `${namespace}/${foldService(service)}`;

/** A service's is its `serviceKey`. */
export const causeKey = ({ type, namespace, name }: IncidentCause): string =>
  type === 'service' ? serviceKey(namespace, name) : `${type} ${namespace}/${name}`;

export const isUnresolved = ({ status }: Incident): boolean => status.state !== 'resolved';
