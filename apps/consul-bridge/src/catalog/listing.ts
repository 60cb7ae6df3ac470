import type { HealthEvent } from '@muster/contracts';
import { messageOf, type Texts } from '@muster/contracts/core';
import { metaOf } from '@muster/domain/consul';
import { consulMetaOf, normaliseName, POD_ANNOTATIONS, type PodFacts } from '@muster/domain/model';
import { CHECK_NOTES, podNamesOf, serviceNameOf, verdictOf, type Subject } from '../verdict.ts';
import type { Check, Instance, Node, Service } from './entries.ts';
import { instanceMarks, nodeMarks } from './marks.ts';
import { proxyServiceOf } from './proxy.ts';
import { withTransparency } from './transparency.ts';

const HEAVIEST = 65_535;

/** What one workload should be in the catalog. */
export interface Listing {
  readonly node: Node;
  /** Its service, and then its proxy if it has one. */
  readonly instances: readonly Instance[];
  /** Why it cannot be registered. If it has been before, its checks are still kept. */
  readonly flaw?: string;
  /** It takes the place of consul-k8s's instances. */
  readonly isHandedOver?: boolean;
}

/** Undefined for a workload that has no place in the catalog. */
export function listingOf(subject: Subject, cluster: string): Listing | undefined {
  const { event, pod } = subject;
  if (event.service === '' || event.address === '' || event.address.startsWith('unix://')) return undefined;
  return pod ? podListing(subject, pod, cluster) : hostListing(subject, cluster);
}

function hostListing(subject: Subject, cluster: string): Listing {
  const { namespace, workload, address, ports } = subject.event;
  const names = Object.keys(ports).sort();
  const preferred = [subject.workload.metadata.annotations[POD_ANNOTATIONS.mainPort] ?? '', 'http'];
  const port = preferred.find((each) => names.includes(each)) ?? names[0] ?? '';
  const service = serviceOf(subject, cluster, {
    ID: `${workload}.${namespace}`,
    Service: serviceNameOf(subject),
    port,
    meta: definedMetaOf(subject.event),
  });
  const nodeName = `${normaliseName(`${cluster}-${address.replace(/[.:]/g, '-')}`)}-virtual`;
  return {
    node: { Node: nodeName, Address: address, Meta: nodeMarks(cluster) },
    instances: [instanceOf(subject, service, { Name: 'Muster Health Check' })],
  };
}

/** A service that was defined in Consul's form keeps its meta, less the keys for which Consul would refuse it. */
function definedMetaOf(event: HealthEvent): Texts {
  const entries = event.consul ? Object.entries(metaOf(event)) : [];
  return Object.fromEntries(entries.filter(([key]) => /^(?!consul-)[\w-]+$/.test(key)));
}

/** Everything is named as consul-k8s names it, so that its sidecars and its users see no difference. */
function podListing(subject: Subject, pod: PodFacts, cluster: string): Listing | undefined {
  const { namespace, annotations } = subject.workload.metadata;
  if (pod.consul !== 'managed' || pod.node === '' || pod.hostIp === '') return undefined;
  const { id: ID, service: Service } = podNamesOf(subject.workload, pod);
  const meta = {
    'pod-name': pod.name,
    'pod-uid': pod.uid,
    'k8s-service-name': pod.service,
    'k8s-namespace': namespace,
  };
  const service = serviceOf(subject, cluster, { ID, Service, port: pod.mainPort, meta });
  const list = (...services: Service[]): Listing => ({
    node: { Node: `${pod.node}-virtual`, Address: pod.hostIp, Meta: nodeMarks(cluster) },
    isHandedOver: pod.isHandedOver,
    instances: services.map((each) =>
      instanceOf(subject, withTransparency(each, pod), {
        Name: 'Kubernetes Readiness Check',
        Type: 'kubernetes-readiness',
      }),
    ),
  });
  if (!pod.isInjected) return list(service);
  try {
    return list(service, proxyServiceOf(service, annotations));
  } catch (error) {
    return { ...list(service, proxyServiceOf(service, {})), flaw: messageOf(error) };
  }
}

type Naming = Readonly<{ ID: string; Service: string; port: string; meta?: Texts }>;

function serviceOf(subject: Subject, cluster: string, { port, meta, ...names }: Naming): Service {
  const { workload, event, pod, failsOpen } = subject;
  const weight = Math.min(Math.max(event.weight, 1), HEAVIEST);
  const annotated = consulMetaOf(workload.metadata.annotations, pod?.name ?? event.workload);
  return {
    ...names,
    Address: event.address,
    Port: event.ports[port] ?? 0,
    // A tag may name a role such as primary, which a silent instance may have lost to another.
    Tags: failsOpen ? [] : event.tags,
    Meta: { ...annotated, ...meta, ...instanceMarks(cluster, event) },
    Weights: { Passing: weight, Warning: weight },
  };
}

function instanceOf(subject: Subject, service: Service, kind: Pick<Check, 'Name' | 'Type'>): Instance {
  const CheckID = `${subject.event.namespace}/${service.ID}`;
  return { service, check: { CheckID, ServiceID: service.ID, ...kind, Notes: CHECK_NOTES, ...verdictOf(subject) } };
}
