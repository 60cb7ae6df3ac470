import { MINUTE, MusterError, tryParseDuration, type ErrorCode } from '@muster/contracts/core';

/** These are Consul's. */
const USUAL_WAIT_MS = 5 * MINUTE;
const LONGEST_WAIT_MS = 10 * MINUTE;

const NAMED =
  /^((?:catalog|health)\/[\w-]+|agent\/check\/(?:deregister|pass|warn|fail|update)|agent\/service(?!\/register$)(?:\/deregister|\/maintenance)?)\/(.*)$/s;

const MISSING: readonly (readonly [RegExp, string])[] = [
  [/^(kv|txn)\b/, 'Muster has no key-value store; keep that data elsewhere'],
  [/^session\b/, 'Muster has no sessions or locks; use another service for those'],
  [
    /^(connect|discovery-chain|config|(agent|health|catalog)\/(connect|ingress))\b/,
    'Muster has no Connect; it runs no proxies and issues no certificates for workloads',
  ],
  [/^(acl|agent\/token)\b/, 'Muster has no ACL API; make tokens with "muster token create"'],
  [/^catalog\/(de)?register$/, 'the catalog cannot be written to; register with an agent, or apply a Workload'],
  [
    /^agent\/(service|check|maintenance)/,
    'only an agent serves this; run "muster agent --consul-api PORT", and ask there',
  ],
  [
    /^(agent|query|event|coordinate|operator|snapshot|internal|namespace|partition|peering)/,
    "Muster does not have this part of Consul's API",
  ],
];

/** A failure for which Consul's clients expect a status of its own. */
export class ConsulError extends MusterError {
  override readonly name = 'ConsulError';

  constructor(
    readonly status: number,
    message: string,
    code: ErrorCode = 'invalid',
  ) {
    super(code, message);
  }
}

export interface Target {
  /** The path after `/v1/`, up to any name. */
  readonly route: string;
  readonly name: string;
  readonly parameters: URLSearchParams;
}

export function readTarget(url: string): Target {
  const [path = '', query] = url.split(/\?(.*)/s);
  const rest = path.replace(/^\/+v1\//, '');
  const [, family, name = ''] = NAMED.exec(rest) ?? [];
  try {
    const route = family === undefined ? rest : `${family}/`;
    return { route, name: decodeURIComponent(name), parameters: new URLSearchParams(query) };
  } catch {
    throw new MusterError('invalid', 'the path is not validly encoded; write a "%" as %25');
  }
}

export function noSuchRoute({ route }: Target): MusterError {
  const reason = MISSING.find(([pattern]) => pattern.test(route))?.[1];
  if (reason !== undefined) return new ConsulError(501, reason);
  return new MusterError('not-found', `there is no route ${JSON.stringify(route)}; try /v1/catalog/services`);
}

export function requireMethod(wanted: 'GET' | 'PUT', method = ''): void {
  if (method !== wanted) throw new ConsulError(405, `method ${method} not allowed; use ${wanted}`);
}

/** Given without a value, it is true. The words are Go's. */
export function flagIn(parameters: URLSearchParams, name: string): boolean {
  const given = parameters.get(name) ?? 'false';
  if (/^(|1|t|true)$/i.test(given)) return true;
  if (/^(0|f|false)$/i.test(given)) return false;
  throw new MusterError('invalid', `${name}: ${JSON.stringify(given)} is not true or false`);
}

/** An index of 0 does not block. */
export function blockingIn(parameters: URLSearchParams): { index: number; waitMs: number } {
  const [index, wait] = [parameters.get('index') || '0', parameters.get('wait') || '0'];
  const waitMs = tryParseDuration(wait);
  if (!/^\d+$/.test(index))
    throw new MusterError('invalid', 'Invalid index; give the X-Consul-Index of the last answer');
  if (waitMs === undefined) throw new MusterError('invalid', 'Invalid wait time; write one like 30s or 5m');
  return { index: Number(index), waitMs: Math.min(waitMs || USUAL_WAIT_MS, LONGEST_WAIT_MS) };
}

/** To answer for another place than was asked for would send traffic astray. */
export function requireLocal(parameters: URLSearchParams, datacenter: string): void {
  const dc = parameters.get('dc') || datacenter;
  if (dc.toLowerCase() !== datacenter) {
    const cure = `this is ${datacenter}, which --datacenter sets`;
    throw new ConsulError(500, `No path to datacenter ${JSON.stringify(dc)}; ${cure}`);
  }
  const other = ['partition', 'peer', 'sameness-group'].find(
    (name) => !/^(default)?$/.test(parameters.get(name) ?? ''),
  );
  if (other !== undefined) throw new MusterError('invalid', `${other}: Muster has no such thing; leave it out`);
}

/** What `/v1/agent/self` says. Clients read it for the datacenter, the node's name and the version. */
export const describeSelf = (Datacenter: string, NodeName: string, Addr: string, Server: boolean): object => ({
  Config: { Datacenter, NodeName, NodeID: '', Revision: 'muster', Server, Version: '1.7.3' },
  DebugConfig: {},
  Member: { Name: NodeName, Addr, Port: 0, Tags: { dc: Datacenter, role: Server ? 'consul' : 'node' }, Status: 1 },
  Stats: {},
  Meta: { 'consul-network-segment': '' },
});
