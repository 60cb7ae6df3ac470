// The parts of Consul's catalog that the bridge has a say in, with Consul's own field names.
import { isMap, type Texts } from '@muster/contracts/core';
import type { Verdict } from '../verdict.ts';

export interface Node {
  readonly Node: string;
  readonly Address: string;
  readonly Meta: Texts | null;
}

export interface Upstream {
  readonly DestinationType: string;
  readonly DestinationName: string;
  readonly DestinationPeer?: string;
  readonly Datacenter?: string;
  readonly LocalBindPort: number;
}

interface Proxy {
  readonly DestinationServiceName: string;
  readonly DestinationServiceID: string;
  readonly LocalServiceAddress?: string;
  readonly LocalServicePort?: number;
  readonly Config?: object;
  readonly Upstreams?: readonly Upstream[];
  readonly Mode?: string;
  readonly Expose?: object;
}

export interface Service {
  readonly Kind?: string;
  readonly ID: string;
  readonly Service: string;
  readonly Address: string;
  readonly Port: number;
  readonly Tags: readonly string[];
  readonly Meta: Texts;
  readonly Weights: Readonly<{ Passing: number; Warning: number }>;
  readonly Proxy?: Proxy;
  readonly TaggedAddresses?: Readonly<Record<string, object>>;
  readonly Locality?: object;
}

export interface Check extends Verdict {
  readonly CheckID: string;
  readonly ServiceID: string;
  readonly Name: string;
  readonly Notes: string;
  readonly Type?: string;
}

export interface Instance {
  readonly service: Service;
  readonly check: Check;
}

/** An instance as it is in Consul. `check` is the one that has an id of the bridge's kind. */
export interface Held {
  readonly service: Service;
  readonly check: Check | undefined;
  readonly index: number;
}

/** A service as Consul gives it: with further fields, and with null or nothing for what is empty. */
export interface StoredService extends Omit<Service, 'Tags' | 'Meta'> {
  readonly Tags: readonly string[] | null;
  readonly Meta: Texts | null;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}

/** An item of `health/service/NAME`. */
export type HealthEntry = Readonly<{ Node: Node; Service: StoredService; Checks: Check[] }>;

const unlessEmpty = (text: string | undefined): string | undefined => (text === '' ? undefined : text);

/** Consul and its agents add these tagged addresses by themselves. */
const DERIVED_ADDRESS = /^(consul-virtual|[lw]an_ipv[46])$/;

/** Leaves out, at every depth, what Consul gives for a field that was never set. */
export function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutBlanks) : undefined;
  if (!isMap(value)) return value === null || value === '' || value === false || value === 0 ? undefined : value;
  const fields = Object.entries(value)
    .map(([key, each]) => [key, withoutBlanks(each)] as const)
    .filter(([, each]) => each !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** Keeps only what the bridge writes or adopts, so that what is held compares with what is wanted. */
export function heldOf(stored: StoredService, checks: readonly Check[]): Held {
  const { Kind, ID, Service, Address, Port, Tags, Meta, Weights, Proxy, Locality, ModifyIndex } = stored;
  const addresses = Object.entries(stored.TaggedAddresses ?? {}).filter(([tag]) => !DERIVED_ADDRESS.test(tag));
  const places = withoutBlanks({ TaggedAddresses: Object.fromEntries(addresses), Locality }) as object | undefined;
  const check = checks.find(({ ServiceID, CheckID }) => ServiceID === ID && CheckID.endsWith(`/${ID}`));
  const proxy = Kind === 'connect-proxy' && Proxy ? { Kind, Proxy: proxyOf(Proxy) } : {};
  return {
    service: { ID, Service, Address, Port, Tags: Tags ?? [], Meta: Meta ?? {}, Weights, ...places, ...proxy },
    check: check && checkOf(check),
    index: ModifyIndex,
  };
}

function checkOf({ CheckID, ServiceID, Name, Notes, Type, Status, Output }: Check): Check {
  return { CheckID, ServiceID, Name, Notes, Type: unlessEmpty(Type), Status, Output };
}

function proxyOf(proxy: Proxy): Proxy {
  const { DestinationServiceName, DestinationServiceID, LocalServiceAddress, LocalServicePort, Config, ...rest } =
    proxy;
  const Upstreams = proxy.Upstreams?.map((upstream) => ({
    DestinationType: upstream.DestinationType,
    DestinationName: upstream.DestinationName,
    DestinationPeer: unlessEmpty(upstream.DestinationPeer),
    Datacenter: unlessEmpty(upstream.Datacenter),
    LocalBindPort: upstream.LocalBindPort,
  }));
  const others = withoutBlanks({ ...rest, Upstreams: undefined }) as object | undefined;
  return {
    ...others,
    DestinationServiceName,
    DestinationServiceID,
    LocalServiceAddress,
    LocalServicePort,
    Config,
    Upstreams,
  };
}
