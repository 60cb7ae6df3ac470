import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { WorkloadSpec } from '@muster/contracts';

/** Where a workload listens. */
export type Target = Pick<WorkloadSpec, 'address' | 'ports'>;
export type Endpoint = Readonly<{ host: string; port: number }>;

const LOOPBACK = '127.0.0.1';

/** Asked anew for each run, because a floating address comes and goes. */
function isLocal(address: string): boolean {
  const family = isIP(address);
  if (family === 0) return false;
  if (family === 4 && address.startsWith('127.')) return true;
  const shortest =
    family === 6 && !address.includes('%') ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address;
  return Object.values(networkInterfaces()).some((entries) => entries?.some((entry) => entry.address === shortest));
}

function portNumber(port: string, { ports }: Target): number {
  const number = /^\d+$/.test(port) ? Number(port) : Object.hasOwn(ports, port) ? ports[port] : undefined;
  if (number === undefined) throw new Error(`the workload has no port named ${JSON.stringify(port)}`);
  return number;
}

/** Traffic goes to the workload's address. Istio and Consul only ever probe their own host, whatever that address is. */
function defaultHost(address: string, dialect: string): string {
  if (dialect === 'istio' || dialect === 'consul') return isLocal(address) ? address : LOOPBACK;
  return address === '' || address.startsWith('unix://') ? LOOPBACK : address;
}

export function endpointOf(
  { host, port }: Readonly<{ host: string; port: string }>,
  target: Target,
  dialect: string,
): Endpoint {
  return { host: host || defaultHost(target.address, dialect), port: portNumber(port, target) };
}

export const authorityOf = ({ host, port }: Endpoint): string => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
