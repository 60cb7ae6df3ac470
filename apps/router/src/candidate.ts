import { BlockList, isIP, isIPv6 } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { addressesOf, routeTraffic, type TrafficQuery } from '@muster/domain/traffic';
import { hostAndPort } from '@muster/platform/runtime';

/** What one address of an instance offers to a backend, whatever its siblings do. */
export interface Candidate {
  /** IP:PORT, which is all of an instance that HAProxy is ever told. */
  readonly endpoint: string;
  readonly weight: number;
  /** A `fallback` gets traffic only while none is `routable`. */
  readonly role: 'routable' | 'fallback' | 'idle';
}

/** Which instances a backend takes, and on which of their ports. */
export type Selector = TrafficQuery & Readonly<{ portOf: (ports: HealthEvent['ports']) => number | undefined }>;

// To HAProxy an unspecified address means its own, and a link-local one would expose what only its host should reach.
const REFUSED = new BlockList();
REFUSED.addSubnet('0.0.0.0', 8);
REFUSED.addSubnet('169.254.0.0', 16);
REFUSED.addAddress('::', 'ipv6');
REFUSED.addSubnet('fe80::', 10, 'ipv6');

/** Without a name, the only port. */
export function findPort(ports: HealthEvent['ports'], name?: string): number | undefined {
  const found = Object.entries(ports).filter(([own]) => name === undefined || own === name);
  return found.length === 1 ? found[0]?.[1] : undefined;
}

const isUsableAddress = (address: string): boolean =>
  isIP(address) !== 0 && !address.includes('%') && !REFUSED.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');

/** One for each address that can be reached, which share the instance's weight. None if it is not asked for. */
export function candidatesOf(instance: HealthEvent, selector: Selector): Candidate[] {
  const { members, chosen, isFailingOpen } = routeTraffic([instance], selector);
  const port = selector.portOf(instance.ports) ?? 0;
  if (members.length === 0 || port < 1 || port > 65535) return [];
  const role = isFailingOpen ? 'fallback' : chosen.length > 0 ? 'routable' : 'idle';
  const addresses = addressesOf(instance).filter(isUsableAddress);
  const weight = instance.weight / addresses.length;
  return addresses.map((address) => ({ endpoint: hostAndPort(address, port), weight, role }));
}
