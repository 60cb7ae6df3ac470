import { healthEvents, kinds, type HealthEvent, type Workload } from '@muster/contracts';
import { kubeManager } from '@muster/contracts/core';
import { podFactsOf } from '@muster/domain/model';
import { keyOf, nameIn, type Informer } from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import type { Bridge } from '../adapter.ts';
import {
  ENDPOINT_SLICES,
  SERVICE_NAME_LABEL,
  SERVICES,
  type EndpointSlice,
  type Service,
  type SliceEndpoint,
} from '../core-types.ts';
import { Imports } from '../imports.ts';
import type { Synced } from '../reconciler.ts';
import { instanceOf, type Instance } from './instances.ts';
import { isSkipped, type NamespaceLists } from './opt-in.ts';
import { addressesOf, isReadyConsulAgent, NODE_PLACES, PODS, type Pod } from './types.ts';

const serviceNameOf = ({ metadata }: EndpointSlice): string => metadata.labels?.[SERVICE_NAME_LABEL] ?? '';

/** A slice's endpoints that are pods, by the key of the pod. */
export const podEndpointsOf = (slice: EndpointSlice | undefined): (readonly [string, SliceEndpoint])[] =>
  (slice?.endpoints ?? []).flatMap((endpoint) => {
    const { kind, name = '' } = endpoint.targetRef ?? {};
    return kind === 'Pod' ? [[keyOf({ namespace: slice?.metadata.namespace, name }), endpoint] as const] : [];
  });

/** Pod addresses repeat from cluster to cluster, so what any bridge has registered is never taken for a pod's record. */
const isForeign = ({ status }: Workload): boolean => !status.managedBy.startsWith(kubeManager(''));

const placeOf = (namespace: string | undefined, address: string): string => keyOf({ namespace, name: address });

/** Pods and all that bears on them, on both sides. No question to it costs more as the cluster grows. */
export class PodView {
  readonly pods: Informer<Pod>;
  readonly services: Informer<Service>;
  readonly slices: Informer<EndpointSlice>;
  readonly nodes: Informer;
  readonly needs: readonly Synced[];
  readonly workloads: Table<Workload>;
  readonly events: Table<HealthEvent>;
  readonly imports: Imports<Pod>;
  readonly podsByNode: SecondaryIndex<Pod>;
  readonly #podsByPlace: SecondaryIndex<Pod>;
  readonly #agentsByNode: SecondaryIndex<Pod>;
  readonly #slicesByPod: SecondaryIndex<EndpointSlice>;
  readonly #slicesByService: SecondaryIndex<EndpointSlice>;
  readonly #importedByService: SecondaryIndex<Workload>;
  readonly #foreignByPlace: SecondaryIndex<Workload>;

  constructor(
    private readonly bridge: Bridge,
    private readonly lists: NamespaceLists,
  ) {
    const { informers, store } = bridge;
    this.pods = informers.of(PODS);
    this.services = informers.of(SERVICES);
    this.slices = informers.of(ENDPOINT_SLICES);
    this.nodes = informers.of(NODE_PLACES);
    this.needs = [this.pods, this.services, this.slices, this.nodes];
    this.workloads = store.table(kinds.Workload);
    this.events = store.table(healthEvents);
    this.imports = new Imports(bridge, this.pods, [kinds.Workload]);

    this.podsByNode = this.pods.index(({ spec }) => [spec.nodeName ?? []].flat());
    this.#podsByPlace = this.pods.index((pod) => addressesOf(pod).map((ip) => placeOf(pod.metadata.namespace, ip)));
    this.#agentsByNode = this.pods.index((pod) => (isReadyConsulAgent(pod) ? [pod.spec.nodeName ?? []].flat() : []));
    this.#slicesByPod = this.slices.index((slice) => podEndpointsOf(slice).map(([key]) => key));
    this.#slicesByService = this.slices.index((slice) => [keyOf({ ...slice.metadata, name: serviceNameOf(slice) })]);
    this.#importedByService = this.workloads.index((workload) => {
      const facts = this.imports.sourceKeyOf(workload) === undefined ? undefined : podFactsOf(workload);
      return facts ? [keyOf({ namespace: workload.metadata.namespace, name: facts.service })] : [];
    });
    this.#foreignByPlace = this.workloads.index((workload) =>
      isForeign(workload) ? [placeOf(workload.metadata.namespace, workload.spec.address)] : [],
    );
  }

  skips(podKey: string): boolean {
    return isSkipped(nameIn(podKey).namespace ?? '', this.lists);
  }

  /** The keys of the pods that a Service lists, or that are still in Muster on its account. */
  podsOfService(key: string): string[] {
    return [
      ...this.#slicesByService.values(key).flatMap((slice) => podEndpointsOf(slice).map(([pod]) => pod)),
      ...this.#importedByService.values(key).flatMap((workload) => this.imports.sourceKeyOf(workload) ?? []),
    ];
  }

  instancesOf(pod: Pod): Instance[] {
    const { namespace, name, uid } = pod.metadata;
    const key = keyOf(pod.metadata);
    if (this.skips(key)) return [];
    const { nodeName = '' } = pod.spec;
    const agents = this.#agentsByNode.values(nodeName).map(({ metadata }) => metadata.uid);
    const around = { cluster: this.bridge.cluster, node: this.nodes.get(nodeName), consulAgent: agents.sort().join() };
    const slices = this.#slicesByPod.values(key).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
    const known = new Map(this.imports.of(kinds.Workload, key).map((each) => [podFactsOf(each)?.service ?? '', each]));

    return [...new Set([...slices.map(serviceNameOf), ...known.keys()])].flatMap((serviceName) => {
      const service = this.services.get(keyOf({ namespace, name: serviceName }));
      const imported = known.get(serviceName);
      // The workload of an earlier pod of this name must go first, or its passing check would confirm this one.
      if (!service || (imported && podFactsOf(imported)?.uid !== uid)) return [];
      const own = slices.filter((slice) => serviceNameOf(slice) === serviceName);
      const endpoints = own
        .flatMap((slice) => slice.endpoints ?? [])
        .filter(
          ({ targetRef }) => targetRef?.kind === 'Pod' && targetRef.name === name && (targetRef.uid ?? uid) === uid,
        );
      const ports = (own[0]?.ports ?? []).flatMap((each) => (each.port ? [{ name: each.name, port: each.port }] : []));
      // The controller orders a slice's ports as it pleases.
      const rank = (port: { name?: string }): number =>
        service.spec.ports?.findIndex((each) => each.name === port.name) ?? 0;
      ports.sort((a, b) => rank(a) - rank(b));
      return instanceOf(pod, { service, endpoints, ports, imported }, around) ?? [];
    });
  }

  /** The workloads that others have registered under the pod's name or at one of its addresses, of any service. */
  lookalikesOf(pod: Pod): Workload[] {
    const { namespace = '', name } = pod.metadata;
    const namesake = this.workloads.get(kinds.Workload.key(namespace, name));
    return [
      ...(namesake && isForeign(namesake) ? [namesake] : []),
      ...addressesOf(pod).flatMap((ip) => this.#foreignByPlace.values(placeOf(namespace, ip))),
    ];
  }

  /** The other way round. */
  podsLike(workload: Workload): Pod[] {
    if (!isForeign(workload)) return [];
    const { metadata, spec } = workload;
    const neighbours = this.#podsByPlace.values(placeOf(metadata.namespace, spec.address));
    return [this.pods.get(keyOf(metadata)) ?? [], neighbours].flat();
  }
}
