import { isIP } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import type { Texts } from '@muster/contracts/core';
import { familyOf, indexesOf, type Indexes, type Node } from './nodes.ts';

/** What an agent knows of its own workloads too. */
export type Instance = Pick<
  HealthEvent,
  'workload' | 'service' | 'address' | 'secondaryAddress' | 'ports' | 'tags' | 'labels' | 'weight' | 'consul'
>;

type Endpoint = Readonly<{ Address: string; Port: number }>;

export interface AgentService extends Endpoint {
  readonly ID: string;
  readonly Service: string;
  readonly Tags: readonly string[];
  readonly Meta: Texts;
  readonly TaggedAddresses?: Readonly<Record<string, Endpoint>>;
  readonly Weights: Readonly<{ Passing: number; Warning: number }>;
  readonly EnableTagOverride: false;
}

export type Service = AgentService & Indexes & Readonly<{ Proxy: object; Connect: object }>;

const NO_PROXY = { MeshGateway: {}, Expose: {} };

export const serviceIdOf = ({ consul, workload }: Instance): string => consul?.id || workload;

export const metaOf = ({ labels, consul }: Instance): Texts => ({ ...labels, ...consul?.meta });

/** Consul has one port for each instance. */
const portOf = ({ ports }: Instance): number =>
  ports.default ?? ports.http ?? ports[Object.keys(ports).sort()[0] ?? ''] ?? 0;

export function describeService(instance: Instance): AgentService {
  const { service, address, secondaryAddress = '', tags, weight } = instance;
  const Port = portOf(instance);
  const tagged = [address, secondaryAddress]
    .filter((Address) => isIP(Address) !== 0)
    .flatMap((Address) => ['lan', 'wan'].map((net) => [`${net}_${familyOf(Address)}`, { Address, Port }] as const));
  return {
    ID: serviceIdOf(instance),
    Service: service,
    Tags: tags,
    Address: address,
    ...(tagged.length > 0 && { TaggedAddresses: Object.fromEntries(tagged) }),
    Meta: metaOf(instance),
    Port,
    Weights: { Passing: weight, Warning: weight },
    EnableTagOverride: false,
  };
}

/** As the catalog has it. */
export const listService = (instance: HealthEvent): Service => ({
  ...describeService(instance),
  Proxy: NO_PROXY,
  Connect: {},
  ...indexesOf(instance.created),
});

/** An item of `/v1/catalog/service`, which has the fields of both in one object. */
export const flatten = (node: Node, service: Service): object => ({
  ID: node.ID,
  Node: node.Node,
  Address: node.Address,
  Datacenter: node.Datacenter,
  TaggedAddresses: node.TaggedAddresses,
  NodeMeta: node.Meta,
  ServiceKind: '',
  ServiceID: service.ID,
  ServiceName: service.Service,
  ServiceTags: service.Tags,
  ServiceAddress: service.Address,
  ServiceTaggedAddresses: service.TaggedAddresses,
  ServiceWeights: service.Weights,
  ServiceMeta: service.Meta,
  ServicePort: service.Port,
  ServiceEnableTagOverride: service.EnableTagOverride,
  ServiceProxy: service.Proxy,
  ServiceConnect: service.Connect,
  CreateIndex: service.CreateIndex,
  ModifyIndex: service.ModifyIndex,
});
