import { Workload, type CheckResult } from '@muster/contracts';
import { KIND_LABEL, type Problem } from '@muster/domain/manifests';
import {
  CONSUL_PREFIX,
  consulTagsOf,
  consulValue,
  normaliseService,
  POD_ANNOTATIONS,
  POD_CHECK,
  podAnnotationsOf,
} from '@muster/domain/model';
import { keyOf, pick, type KubeObject } from '@muster/platform/kube';
import { CLUSTER_LABEL } from '../adapter.ts';
import type { Service, SliceEndpoint } from '../core-types.ts';
import { bridgedName } from '../imports.ts';
import { consulRoleOf, drains, isHandedOver, isInjected, isOptedIn } from './opt-in.ts';
import { portsOf } from './ports.ts';
import { transparencyOf } from './transparent-proxy.ts';
import { addressesOf, REGION_LABEL, ZONE_LABEL, type NamedPort, type Pod } from './types.ts';

/** What one Service's EndpointSlices say of a pod. */
export interface Listing {
  readonly service: Service;
  /** None if the pod was listed once and is no longer. */
  readonly endpoints: readonly SliceEndpoint[];
  readonly ports: readonly NamedPort[];
  /** What the pod is in Muster for this Service so far. */
  readonly imported: Workload | undefined;
}

export interface Surroundings {
  readonly cluster: string;
  readonly node: KubeObject | undefined;
  readonly consulAgent: string;
}

/** A pod as an instance of one Service. */
export interface Instance {
  readonly workload: Workload;
  readonly result: CheckResult;
  readonly warnings: readonly Problem[];
}

/** `ready` is always true behind a Service that publishes addresses which are not ready. */
const isServing = ({ conditions }: SliceEndpoint): boolean => conditions?.serving ?? conditions?.ready ?? true;

export function instanceOf(pod: Pod, listing: Listing, surroundings: Surroundings): Instance | undefined {
  const { endpoints, imported, service } = listing;
  const isTerminating =
    pod.metadata.deletionTimestamp !== undefined || endpoints.some(({ conditions }) => conditions?.terminating);
  if (!isOptedIn(pod, service) || (isTerminating && !drains(pod))) return undefined;
  const result = (status: string, message: string): CheckResult => ({ name: POD_CHECK, status, message });
  const failing = result('failing', `Pod "${keyOf(pod.metadata)}" is ${isTerminating ? 'terminating' : 'not ready'}`);

  const addresses = addressesOf(pod);
  const isPlaced = consulRoleOf(pod) === '' || (pod.spec.nodeName !== undefined && pod.status.hostIP !== undefined);
  if (endpoints.length === 0 || addresses[0] === undefined || !isPlaced) {
    if (!isTerminating || !imported) return undefined;
    const annotations = { ...imported.metadata.annotations, [POD_ANNOTATIONS.isTerminating]: 'true' };
    const workload = Workload.create({ metadata: { ...imported.metadata, annotations }, spec: imported.spec });
    return { workload, result: failing, warnings: [] };
  }

  // Until the slices have caught up with the pod's address, their verdict is about another one.
  const listed = addresses.filter((address) => endpoints.some((endpoint) => endpoint.addresses.includes(address)));
  const isReady = !isTerminating && listed.length > 0 && endpoints.every(isServing);
  const [address = addresses[0], secondaryAddress] = listed;
  return {
    ...describe(pod, listing, surroundings, { address, secondaryAddress, isTerminating }),
    result: isReady ? result('passing', 'Kubernetes health checks passing') : failing,
  };
}

function describe(
  pod: Pod,
  listing: Listing,
  { cluster, node, consulAgent }: Surroundings,
  { isTerminating, ...addresses }: Readonly<{ address: string; secondaryAddress?: string; isTerminating: boolean }>,
): Omit<Instance, 'result'> {
  const { name, namespace, uid, labels, annotations } = pod.metadata;
  const service = listing.service.metadata.name;
  const { ports, mainPort, warnings } = portsOf(pod, listing.ports);
  const consul = consulRoleOf(pod);
  const facts = podAnnotationsOf({
    name,
    uid,
    service,
    node: pod.spec.nodeName ?? '',
    hostIp: pod.status.hostIP ?? '',
    mainPort,
    consul,
    isInjected: isInjected(pod),
    isTerminating,
    consulAgent: consul === '' ? '' : consulAgent,
    isHandedOver: isHandedOver(listing.service),
    ...transparencyOf(pod, listing.service, listing.ports, ports[mainPort]),
  });
  const alias = consulValue(annotations, 'connect-service');
  const hasSeveralNames = alias.includes(',');
  const { [REGION_LABEL]: region = '', [ZONE_LABEL]: nodeZone = '' } = node?.metadata.labels ?? {};
  const zone = listing.endpoints[0]?.zone ?? nodeZone;
  const workload = Workload.create({
    metadata: {
      name: bridgedName(cluster, name, service),
      namespace,
      labels: { ...labels, [KIND_LABEL]: 'Pod', [CLUSTER_LABEL]: cluster },
      annotations: { ...pick(annotations, (key) => key.startsWith(CONSUL_PREFIX)), ...facts },
    },
    spec: {
      service: alias === '' || hasSeveralNames ? service : normaliseService(alias),
      ...addresses,
      ports,
      tags: consulTagsOf(annotations, name),
      locality: zone === '' ? region : `${region}/${zone}`,
      // So it is unknown, and not healthy, until its check is set.
      reporting: 'required',
    },
  });
  return { workload, warnings: hasSeveralNames ? [SEVERAL_NAMES, ...warnings] : warnings };
}

const SEVERAL_NAMES: Problem = {
  field: `${CONSUL_PREFIX}connect-service`,
  message: "holds several names, so each Service's own name is used; give one name, or none",
};
