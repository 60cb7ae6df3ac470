import { isIP, SocketAddress } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import { addressesOf, routeTraffic } from '@muster/domain/traffic';
import type { Locality } from './messages.ts';

/** The weights of one priority must add up to a uint32. */
const HEAVIEST = 2 ** 31;

type Endpoint = Readonly<{ addresses: readonly string[]; port: number; weight: number }>;

export interface Group {
  readonly locality: Locality & Readonly<{ subZone: string }>;
  /** Clients use the lowest that they can reach. */
  readonly priority: number;
  readonly weight: number;
  readonly endpoints: readonly Endpoint[];
}

function portOf({ ports }: HealthEvent): number | undefined {
  const all = Object.values(ports);
  return ports.grpc ?? (all.length === 1 ? all[0] : undefined);
}

const canonical = (address: string): string =>
  isIP(address) === 6 ? new SocketAddress({ address, family: 'ipv6' }).address : address;

/** 0 in the client's zone, 1 in its region, else 2. What the client does not say of itself matches all. */
function distanceOf(client: Locality, { region, zone }: Locality): number {
  if (client.region !== '' && client.region !== region) return 2;
  return client.zone === '' || client.zone === zone ? 0 : 1;
}

/** A client rejects all of an assignment that has an address twice. */
function endpointsOf(instances: readonly HealthEvent[]): (Endpoint & { place: string })[] {
  const byAddress = new Map<string, Omit<Endpoint, 'weight'> & { place: string; weight: number }>();
  for (const instance of instances.toSorted((a, b) => compareText(a.workload, b.workload))) {
    const port = portOf(instance) ?? 0;
    const addresses = addressesOf(instance).map(canonical);
    const twin = addresses.map((address) => byAddress.get(`${address} ${port}`)).find(Boolean);
    if (twin) twin.weight += instance.weight;
    const endpoint = twin ?? { addresses, port, weight: instance.weight, place: instance.locality };
    for (const address of endpoint.addresses) byAddress.set(`${address} ${port}`, endpoint);
  }
  return [...new Set(byAddress.values())];
}

/**
 * Who gets a client's traffic. gRPC weighs localities and not the endpoints in them, so the endpoints of each weight
 * are a locality of their own.
 */
export function assign(instances: readonly HealthEvent[], mesh: string, client: Locality): Group[] {
  const usable = instances.filter((instance) => isIP(instance.address) !== 0 && portOf(instance) !== undefined);
  const endpoints = endpointsOf(routeTraffic(usable, { mesh }).chosen);
  const scale = Math.min(1, HEAVIEST / endpoints.reduce((sum, { weight }) => sum + weight, 0));
  const groups = new Map<string, { locality: Group['locality']; endpoints: Endpoint[] }>();
  for (const { place, addresses, port, weight: given } of endpoints) {
    const [region = '', zone = '', subZone = ''] = place.split('/');
    const weight = Math.ceil(given * scale);
    const locality = { region, zone, subZone: weight === 1 ? subZone : `${subZone}/weight-${weight}` };
    const key = JSON.stringify(locality);
    const group = groups.get(key) ?? { locality, endpoints: [] };
    groups.set(key, group);
    group.endpoints.push({ addresses, port, weight });
  }
  // Priorities may have no gaps.
  const distances = [...new Set([...groups.values()].map(({ locality }) => distanceOf(client, locality)))].sort();
  return Array.from(groups.values(), (group) => ({
    ...group,
    priority: distances.indexOf(distanceOf(client, group.locality)),
    weight: group.endpoints.reduce((sum, { weight }) => sum + weight, 0),
  }));
}
