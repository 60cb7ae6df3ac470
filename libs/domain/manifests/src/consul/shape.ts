import { isMap } from '@muster/contracts/core';
import type { Document } from '../document.ts';
import { isSetting } from './settings.ts';

/** A file of Consul's agent, or the body of a call to its API that registers a service or a check. */
type Shape = 'file' | 'service' | 'check';

/** Consul's files write tls_skip_verify, and its API TLSSkipVerify. */
export const plainKey = (key: string): string => key.toLowerCase().replaceAll('_', '');

const MUSTERS_OWN = [
  'apiversion',
  'metadata',
  'spec',
  'workloads',
  'nats',
  'serviceaccount',
  'allowremoteexec',
  'allowapiexec',
];
const OF_A_CHECK = ['http', 'tcp', 'udp', 'grpc', 'h2ping', 'args', 'scriptargs', 'ttl', 'interval', 'serviceid'];
const OF_A_SERVICE = ['id', 'port', 'address', 'socketpath', 'tags', 'meta', 'weights', 'check', 'checks'];

/** Undefined for what is not Consul's. */
export function shapeOf(document: Document): Shape | undefined {
  if (!isMap(document.value)) return undefined;
  const { value } = document;
  const written = Object.keys(value);
  const has = (...keys: string[]): boolean => written.some((key) => keys.includes(plainKey(key)));
  if (has(...MUSTERS_OWN)) return undefined;
  // An agent's file has name and namespace too, and a workload's fields may have strayed to its top.
  const isAgents = 'name' in value || 'namespace' in value || typeof value.locality === 'string' || 'network' in value;
  const isYaml = /\.ya?ml$/i.test(document.placeOf([]).file ?? '');
  if (isAgents && isYaml) return undefined;
  if (has('name') && !has('service', 'services')) {
    if (has(...OF_A_CHECK) && !has('port', 'address', 'check', 'checks')) return 'check';
    return has(...OF_A_SERVICE) || !isAgents ? 'service' : undefined;
  }
  if ('kind' in value) return undefined;
  const isSettings = !isAgents && !isYaml && written.some(isSetting);
  return isSettings || has('service', 'services', 'check', 'checks') ? 'file' : undefined;
}

/** Whether a key that is unknown where it stands may say what runs or how it is checked, so that it cannot be left out. */
export const bearsOnService = (key: string, value: unknown): boolean =>
  (typeof value === 'object' && value !== null) ||
  ['name', 'node', ...OF_A_CHECK, ...OF_A_SERVICE].includes(plainKey(key));
