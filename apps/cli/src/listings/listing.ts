import { allKinds, kinds, type Kind } from '@muster/contracts';
import { compareText, MusterError } from '@muster/contracts/core';
import type { Client, Filter, ObjectName, Signal, WatchOptions } from '@muster/sdk/client';
import type { Column } from '../output/table.ts';
import { naturalKey, textAt } from '../output/values.ts';
import { columnsOfKind, HEALTH_COLUMNS, SERVICE_COLUMNS } from './columns.ts';

/** Something that `muster get` lists: the resources of a kind, health events or service totals. */
export interface Listing {
  readonly singular: string;
  readonly plural: string;
  readonly shortNames: readonly string[];
  /** Set if the items are resources. */
  readonly kind?: Kind;
  /** Those after the name. */
  readonly columns: readonly Column[];
  /** The filters that it takes besides the namespace. */
  readonly filters: readonly (keyof Filter)[];
  nameOf(item: object): ObjectName;
  list(client: Client, filter: Filter): Promise<object[]>;
  get(client: Client, name: ObjectName): Promise<object>;
  watch(client: Client, filter: Filter, options: WatchOptions): AsyncIterable<Signal<object>>;
}

const SHORT_NAMES: Readonly<Record<string, readonly string[]>> = {
  Workload: ['wl', 'we', 'workloadentry', 'workloadentries'],
  WorkloadGroup: ['wg', 'group', 'groups'],
  Maintenance: ['maint'],
  WeightOverride: ['weight', 'weights'],
  Namespace: ['ns'],
  Mesh: ['smcp'],
  MeshMember: ['smm', 'member', 'members'],
  MemberRoll: ['smmr', 'roll', 'rolls'],
  RemediationPolicy: ['rp', 'policy', 'policies', 'mhc', 'nhc'],
  Remediation: ['repair', 'repairs'],
  Webhook: ['hook', 'hooks'],
  ServicePolicy: ['sp'],
  Incident: ['inc'],
};

const WORKLOAD_FILTERS = ['labelSelector', 'service', 'state', 'mesh', 'agent'] as const;

const nameAt =
  (namespacePath: string, namePath: string) =>
  (item: object): ObjectName => ({
    namespace: textAt(item, namespacePath),
    name: textAt(item, namePath),
  });

function only(items: readonly object[], what: string, { namespace, name }: ObjectName): object {
  if (items[0] === undefined) throw new MusterError('not-found', `there is no ${what} ${namespace}/${name}`);
  return items[0];
}

export const listingOfKind = (kind: Kind): Listing & { kind: Kind } => ({
  singular: kind.name.toLowerCase(),
  plural: kind.plural,
  shortNames: SHORT_NAMES[kind.name] ?? [],
  kind,
  columns: columnsOfKind(kind.name),
  filters: kind === kinds.Workload ? WORKLOAD_FILTERS : ['labelSelector'],
  nameOf: nameAt('metadata.namespace', 'metadata.name'),
  list: (client, filter) => client.list(kind, filter),
  get: (client, name) => client.get(kind, name),
  watch: (client, filter, options) => client.watchObjects(kind, filter, options),
});

export const health: Listing = {
  singular: 'health',
  plural: 'health',
  shortNames: [],
  columns: HEALTH_COLUMNS,
  filters: WORKLOAD_FILTERS,
  nameOf: nameAt('namespace', 'workload'),
  list: (client, filter) => client.health(filter),
  get: async (client, name) =>
    only(await client.health({ namespace: name.namespace, workload: name.name }), 'Workload', name),
  watch: (client, filter, options) => client.watch(filter, options),
};

export const services: Listing = {
  singular: 'service',
  plural: 'services',
  shortNames: ['svc'],
  columns: SERVICE_COLUMNS,
  filters: [],
  nameOf: nameAt('namespace', 'service'),
  list: (client, filter) => client.services(filter),
  get: async (client, name) =>
    only(await client.services({ namespace: name.namespace, service: name.name }), 'service', name),
  watch: (client, filter, options) => client.watchServices(filter, options),
};

export const resourceListings = allKinds.map(listingOfKind);
export const allListings = [...resourceListings, health, services];

/** By namespace, then by name. */
export function sorted<Item extends object>(listing: Listing, items: readonly Item[]): Item[] {
  return items
    .map((item) => ({ item, ...listing.nameOf(item) }))
    .map(({ item, namespace, name }) => ({ item, key: naturalKey(`${namespace} ${name}`) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ item }) => item);
}
