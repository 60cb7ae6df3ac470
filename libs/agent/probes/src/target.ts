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

/** An address that is not this host's own, such as one behind NAT, would lead away from the application. */
export function endpointOf({ host, port }: Readonly<{ host: string; port: string }>, target: Target): Endpoint {
  return { host: host || (isLocal(target.address) ? target.address : LOOPBACK), port: portNumber(port, target) };
}

export const authorityOf = ({ host, port }: Endpoint): string => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
