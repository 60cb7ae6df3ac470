import { createHash } from 'node:crypto';
import type { EndpointSlice, SliceEndpoint } from '../core-types.ts';
import type { Backend, Shape } from './endpoints.ts';

const MOST_ENDPOINTS = 100;
const SLICE_NAME = /^(.+)-muster-[0-9a-f]{8}-\d+$/;

export interface PlacedSlice extends Shape {
  readonly name: string;
  readonly endpoints: readonly SliceEndpoint[];
}

/** Muster knows its slices by their names, since those are all that nobody can edit. */
export const serviceOfSlice = (name: string): string | undefined => SLICE_NAME.exec(name)?.[1];

const idOf = ({ addressType, ports }: Shape): string =>
  addressType + ports.map(({ name, protocol, port }) => ` ${name ?? ''}/${protocol ?? ''}/${port ?? ''}`).join('');

/** The slices that a Service should have. An endpoint stays in the slice that it is in, so a change touches only that. */
export function place(
  service: string,
  backends: readonly Backend[],
  existing: readonly EndpointSlice[],
): PlacedSlice[] {
  const groups = new Map<string, { shape: Shape; endpoints: Map<string, SliceEndpoint> }>();
  for (const { address, shape, zone, isReady } of backends) {
    const id = idOf(shape);
    const group = groups.get(id) ?? { shape, endpoints: new Map<string, SliceEndpoint>() };
    groups.set(id, group);
    // Workloads that share an address and ports are one endpoint, which is ready if any of them is.
    if (group.endpoints.get(address)?.conditions?.ready) continue;
    const conditions = { ready: isReady, serving: isReady, terminating: false };
    group.endpoints.set(address, { addresses: [address], conditions, zone });
  }
  return [...groups].flatMap(([id, { shape, endpoints }]) => {
    // A creation that is repeated meets its own name, and so makes no second slice.
    const prefix = `${service}-muster-${createHash('sha256').update(id).digest('hex').slice(0, 8)}-`;
    const own = existing.filter(({ metadata }) => metadata.name.startsWith(prefix));
    return [...spread(prefix, endpoints, own)].map(([name, held]) => ({ name, ...shape, endpoints: held }));
  });
}

function spread(
  prefix: string,
  wanted: ReadonlyMap<string, SliceEndpoint>,
  existing: readonly EndpointSlice[],
): Map<string, SliceEndpoint[]> {
  const unplaced = new Map(wanted);
  const slices = new Map<string, SliceEndpoint[]>();
  for (const { metadata, endpoints } of existing.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))) {
    const kept: SliceEndpoint[] = [];
    for (const { addresses } of endpoints ?? []) {
      const [address = ''] = addresses;
      const endpoint = unplaced.get(address);
      if (!endpoint || kept.length === MOST_ENDPOINTS) continue;
      kept.push(endpoint);
      unplaced.delete(address);
    }
    if (kept.length > 0) slices.set(metadata.name, kept);
  }
  const rest = [...unplaced.values()];
  for (let number = 0; rest.length > 0; number++) {
    const held = slices.get(`${prefix}${number}`) ?? [];
    slices.set(`${prefix}${number}`, [...held, ...rest.splice(0, MOST_ENDPOINTS - held.length)]);
  }
  return slices;
}
