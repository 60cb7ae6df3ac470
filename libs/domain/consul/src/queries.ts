import type { HealthEvent } from '@muster/contracts';
import { compareText, foldService, MusterError } from '@muster/contracts/core';
import { routeTraffic } from '@muster/domain/traffic';
import { checksOfInstance, checksOfNode, isCutOff, STATUSES, statusOfInstance, type Check } from './checks.ts';
import { compileFilter, type Filter, type Shape } from './filter.ts';
import { describeNode, nodeNameOf, type Node, type NodeFacts } from './nodes.ts';
import { flagIn } from './requests.ts';
import { CATALOG_ENTRY, CHECK, HEALTH_ENTRY, NODE, SERVICE } from './selectors.ts';
import { flatten, listService, serviceIdOf } from './services.ts';

/** One namespace of the mesh. */
export interface Catalog {
  readonly datacenter: string;
  readonly mesh: string;
  instancesOf(service: string): HealthEvent[];
  instancesOn(node: string): HealthEvent[];
  node(name: string): NodeFacts | undefined;
  nodeOf(instance: HealthEvent): NodeFacts;
  getsTraffic(instance: HealthEvent): boolean;
}

/** An answer has a part for each service or for each node, so that a change costs the work of one part. */
export interface Query {
  readonly by: 'service' | 'node';
  /** The only one that it is about, if not all. */
  readonly name: string | undefined;
  /** JSON, without the brackets around it. Empty for nothing. */
  render(catalog: Catalog, name: string): string;
  /** Makes the answer of the parts, which have commas between. */
  enclose(parts: string): string;
}

type Entry = Readonly<{ instance: HealthEvent; facts: NodeFacts; node: Node; getsTraffic: boolean }>;

const items = (list: readonly unknown[]): string => JSON.stringify(list).slice(1, -1);
const asList = (parts: string): string => `[${parts}]`;
const idOf = (instance: HealthEvent): string => `${serviceIdOf(instance).toLowerCase()} ${instance.workload}`;
const inOrder = (instances: HealthEvent[]): HealthEvent[] =>
  instances.sort((a, b) => compareText(nodeNameOf(a), nodeNameOf(b)) || compareText(idOf(a), idOf(b)));

/** The parameters that narrow an answer. */
class Narrowing {
  readonly #nodeMeta: string[][];
  readonly #tags: string[];

  constructor(private readonly parameters: URLSearchParams) {
    this.#nodeMeta = parameters.getAll('node-meta').map((pair) => pair.split(/:(.*)/s));
    this.#tags = parameters.getAll('tag').map((tag) => tag.toLowerCase());
  }

  filter(shape: Shape): Filter {
    return compileFilter(this.parameters.get('filter'), shape);
  }

  takes({ Meta }: Node): boolean {
    return this.#nodeMeta.every(([key = '', value = '']) => Meta[key] === value);
  }

  entriesOf(catalog: Catalog, service: string): Entry[] {
    const instances = inOrder(catalog.instancesOf(service)).filter(({ tags }) =>
      this.#tags.every((wanted) => tags.some((tag) => tag.toLowerCase() === wanted)),
    );
    // Consul compares tags without case, so they are given to the shared view as they were asked for.
    const [tag] = this.#tags;
    const asked = tag === undefined ? instances : instances.map((instance) => ({ ...instance, tags: [tag] }));
    const chosen = new Set(routeTraffic(asked, { mesh: catalog.mesh, tag }).chosen.map(({ workload }) => workload));
    return instances.flatMap((instance) => {
      const facts = catalog.nodeOf(instance);
      const node = describeNode(facts, catalog.datacenter);
      return this.takes(node) ? { instance, facts, node, getsTraffic: chosen.has(instance.workload) } : [];
    });
  }

  nodeOf(catalog: Catalog, name: string): Node | undefined {
    const facts = catalog.node(name);
    const node = facts && describeNode(facts, catalog.datacenter);
    return node && this.takes(node) ? node : undefined;
  }

  checksOn(catalog: Catalog, name: string): Check[] {
    const facts = catalog.node(name);
    if (!facts || !this.takes(describeNode(facts, catalog.datacenter))) return [];
    const instances = inOrder(catalog.instancesOn(name));
    const isLost = instances.some(isCutOff) && !instances.some((instance) => catalog.getsTraffic(instance));
    const own = instances.flatMap((each) => checksOfInstance(each, statusOfInstance(each, catalog.getsTraffic(each))));
    return [...checksOfNode(facts, isLost), ...own];
  }
}

type Route = (narrowing: Narrowing, name: string, parameters: URLSearchParams) => Query;

const list = (
  by: Query['by'],
  name: string | undefined,
  filter: Filter,
  itemsOf: (catalog: Catalog, name: string) => unknown[],
): Query => ({
  by,
  name: name && foldService(name),
  render: (catalog, part) => items(itemsOf(catalog, part).filter(filter)),
  enclose: asList,
});

const catalogServices: Route = (narrowing) => {
  const filter = narrowing.filter(CATALOG_ENTRY);
  const render: Query['render'] = (catalog, service) => {
    const entries = narrowing.entriesOf(catalog, service);
    const instances = entries
      .filter(({ node, instance }) => filter(flatten(node, listService(instance))))
      .map(({ instance }) => instance);
    const [name] = instances.map((instance) => instance.service).sort();
    const tags = [...new Set(instances.flatMap((instance) => instance.tags))].sort();
    return name === undefined ? '' : `${JSON.stringify(name)}:${JSON.stringify(tags)}`;
  };
  return { by: 'service', name: undefined, render, enclose: (parts) => `{${parts}}` };
};

const servicesOfNode =
  (isList: boolean): Route =>
  (narrowing, name) => {
    const filter = narrowing.filter(SERVICE);
    const render: Query['render'] = (catalog, part) => {
      const Node = narrowing.nodeOf(catalog, part);
      const all = inOrder(catalog.instancesOn(part)).map(listService).filter(filter);
      const Services = isList ? all : Object.fromEntries(all.map((service) => [service.ID, service]));
      return Node ? JSON.stringify({ Node, Services }) : '';
    };
    const none = isList ? '{"Node":null,"Services":null}' : 'null';
    return { by: 'node', name: name.toLowerCase(), render, enclose: (part) => part || none };
  };

const healthService: Route = (narrowing, name, parameters) => {
  const onlyPassing = flagIn(parameters, 'passing');
  return list('service', name, narrowing.filter(HEALTH_ENTRY), (catalog, service) =>
    narrowing.entriesOf(catalog, service).flatMap(({ instance, facts, node, getsTraffic }) => {
      const status = statusOfInstance(instance, getsTraffic);
      if (onlyPassing && status !== 'passing') return [];
      const Checks = [
        ...checksOfNode(facts, !getsTraffic && isCutOff(instance)),
        ...checksOfInstance(instance, status),
      ];
      return { Node: node, Service: listService(instance), Checks };
    }),
  );
};

const healthState: Route = (narrowing, state) => {
  if (state !== 'any' && !STATUSES.some((status) => status === state))
    throw new MusterError('invalid', `${JSON.stringify(state)} is not a state; use any, ${STATUSES.join(', ')}`);
  return list('node', undefined, narrowing.filter(CHECK), (catalog, node) =>
    narrowing.checksOn(catalog, node).filter(({ Status }) => state === 'any' || Status === state),
  );
};

/** By the path after `/v1/`. One that ends in a slash is followed by a name. */
const ROUTES = new Map<string, Route>(
  Object.entries({
    'catalog/services': catalogServices,
    'catalog/service/': (narrowing, name) =>
      list('service', name, narrowing.filter(CATALOG_ENTRY), (catalog, service) =>
        narrowing.entriesOf(catalog, service).map(({ node, instance }) => flatten(node, listService(instance))),
      ),
    'catalog/nodes': (narrowing) =>
      list('node', undefined, narrowing.filter(NODE), (catalog, node) =>
        [narrowing.nodeOf(catalog, node) ?? []].flat(),
      ),
    'catalog/node/': servicesOfNode(false),
    'catalog/node-services/': servicesOfNode(true),
    'health/service/': healthService,
    'health/checks/': (narrowing, name) =>
      list('service', name, narrowing.filter(CHECK), (catalog, service) =>
        narrowing
          .entriesOf(catalog, service)
          .flatMap(({ instance, getsTraffic }) => checksOfInstance(instance, statusOfInstance(instance, getsTraffic))),
      ),
    'health/node/': (narrowing, name) =>
      list('node', name, narrowing.filter(CHECK), (catalog, node) => narrowing.checksOn(catalog, node)),
    'health/state/': healthState,
  } satisfies Record<string, Route>),
);

/** All the parameters that a query depends on. */
export const QUERY_PARAMETERS = ['passing', 'tag', 'node-meta', 'filter'];

export const isQueryRoute = (route: string): boolean => ROUTES.has(route);

/** Whether the service consul-api answers it. */
export const isRead = (route: string): boolean =>
  isQueryRoute(route) || /^(status\/(leader|peers)|catalog\/datacenters|agent\/self)$/.test(route);

export function readQuery(route: string, name: string, parameters: URLSearchParams): Query {
  const make = ROUTES.get(route);
  if (!make || (route.endsWith('/') && name === ''))
    throw new MusterError('invalid', `/v1/${route} lacks a name; add one to the path`);
  return make(new Narrowing(parameters), name, parameters);
}
