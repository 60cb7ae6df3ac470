import { MusterError } from '@muster/contracts/core';
import { reaches, requireNamespace, type Caller } from '@muster/domain/model';
import type { Counter, Logger, Scope } from '@muster/platform/runtime';
import { typeUrlOf, type DiscoveryRequest, type DiscoveryResponse, type Locality } from './messages.ts';
import { ALL_SERVICES, apiListener, cluster, proxyListener, proxyRoutes, serviceRoutes } from './resources.ts';
import type { Services } from './services.ts';
import { Subscription, type Source } from './subscription.ts';

const MOST_NAMES = 10_000;
const ENDPOINTS = typeUrlOf('ClusterLoadAssignment');

export interface ClientFacts {
  readonly id: string;
  readonly caller: Caller;
  readonly locality: Locality;
  /** Where an Envoy is to take requests. */
  readonly listenPort: number;
}

export interface Shared {
  readonly services: Services;
  readonly log: Logger;
  readonly rejections: Counter<'type'>;
}

function sourcesFor(services: Services, { caller, locality, listenPort }: ClientFacts): Source[] {
  const all = (): string[] => services.names().filter((name) => reaches(caller, services.parse(name)?.namespace ?? ''));
  const ofService = (make: Source['resourceOf']) => (name: string) => services.parse(name) && make(name);
  return [
    {
      typeUrl: typeUrlOf('Listener'),
      isWhole: true,
      everything: () => [ALL_SERVICES],
      resourceOf: (name) =>
        name === ALL_SERVICES ? proxyListener('127.0.0.1', listenPort) : ofService(apiListener)(name),
    },
    {
      typeUrl: typeUrlOf('RouteConfiguration'),
      isWhole: false,
      resourceOf: (name) => (name === ALL_SERVICES ? proxyRoutes(all()) : ofService(serviceRoutes)(name)),
    },
    { typeUrl: typeUrlOf('Cluster'), isWhole: true, everything: all, resourceOf: ofService(cluster) },
    { typeUrl: ENDPOINTS, isWhole: false, resourceOf: ofService((name) => services.assignmentOf(name, locality)) },
  ];
}

/** One stream of the aggregated discovery service, in its state-of-the-world form. */
export class Client {
  readonly #subscriptions: ReadonlyMap<string, Subscription>;
  readonly #asked = new Set<string>();
  #watching: Scope | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly shared: Shared,
    private readonly facts: ClientFacts,
    send: (response: DiscoveryResponse) => void,
  ) {
    const sources = sourcesFor(shared.services, facts);
    this.#subscriptions = new Map(sources.map((source) => [source.typeUrl, new Subscription(source, send)]));
    shared.services.listChanges.on(scope, () => {
      // Clusters come ahead of the routes that lead to them.
      const [clusters, routes] = (['Cluster', 'RouteConfiguration'] as const).map((type) =>
        this.#askedFor(typeUrlOf(type)),
      );
      if (clusters?.wantsAll) clusters.reviewAll();
      if (routes?.names.has(ALL_SERVICES)) routes.review([ALL_SERVICES]);
    });
  }

  /** Throws if the stream must end. */
  take(request: DiscoveryRequest): void {
    const { services, log, rejections } = this.shared;
    const { typeUrl, resourceNames, errorDetail } = request;
    const subscription = this.#subscriptions.get(typeUrl);
    if (!subscription) return;
    if (resourceNames.length > MOST_NAMES)
      throw new MusterError('invalid', `a client may watch at most ${MOST_NAMES} services`);
    if (errorDetail) {
      const type = typeUrl.slice(typeUrl.lastIndexOf('.') + 1);
      rejections.inc({ type });
      log.warn(
        { client: this.facts.id, type, reason: errorDetail.message.slice(0, 1024) },
        'a client has rejected a response',
      );
    }
    this.#asked.add(typeUrl);
    if (!subscription.take(request)) return subscription.review([]);
    for (const { namespace } of resourceNames.flatMap((name) => services.parse(name) ?? []))
      requireNamespace(namespace, this.facts.caller);
    if (typeUrl === ENDPOINTS) this.#watch(subscription);
    subscription.reviewAll();
  }

  #askedFor(typeUrl: string): Subscription | undefined {
    return this.#asked.has(typeUrl) ? this.#subscriptions.get(typeUrl) : undefined;
  }

  #watch(endpoints: Subscription): void {
    const earlier = this.#watching;
    const scope = (this.#watching = this.scope.child());
    for (const name of endpoints.names) this.shared.services.watch(scope, name, () => endpoints.review([name]));
    void earlier?.end();
  }
}
