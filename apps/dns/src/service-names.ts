import { isIP } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { addressesOf, routeTraffic } from '@muster/domain/traffic';
import { ancestorsOf } from '@muster/views/traffic';
import { toLabel, TYPES } from './query.ts';
import {
  addressRecord,
  encodeAnswer,
  encodeRecord,
  labelOfAddress,
  labelOfAddresses,
  type Encoded,
  type Records,
} from './records.ts';

export interface ZoneSettings {
  readonly mesh: string;
  readonly domain: string;
  readonly datacenter: string;
  /** In seconds. */
  readonly ttl: number;
}

const HEAVIEST = 0xffff;

export const NO_RECORDS: Records = () => [];

export const isProtocol = (label: string | undefined): boolean => label === '_tcp' || label === '_udp';

const asAsked = (tag: string): string => Buffer.from(tag).toString('latin1').split('.').map(toLabel).join('.');

/** A DNS name, that is neither a socket nor has a label too long for a message. */
const isHostName = (address: string): boolean => /^([\w-]{1,63}(\.|$))+$/.test(address) && isIP(address) === 0;

const hasHost = ({ address }: HealthEvent): boolean => isIP(address) !== 0 || isHostName(address);

function portOf({ ports }: HealthEvent, name: string | undefined): number | undefined {
  const all = Object.entries(ports);
  if (name === undefined && all.length === 1) return all[0]?.[1];
  return all.find(([own]) => own.toLowerCase() === (name ?? 'http'))?.[1];
}

/** The names at and below one service, as it is at one moment. Each set of records is encoded when first asked for. */
export class ServiceNames {
  readonly #instances: readonly HealthEvent[];
  readonly #tags: ReadonlySet<string>;
  readonly #aboveTags: ReadonlySet<string>;
  /** Clients choose the names, so only those that exist are kept. */
  readonly #known = new Map<string, Records>();

  constructor(
    instances: readonly HealthEvent[],
    private readonly settings: ZoneSettings,
  ) {
    this.#instances = instances.map((instance) => ({ ...instance, tags: instance.tags.map(asAsked) }));
    this.#tags = new Set(this.#instances.flatMap(({ tags }) => tags));
    this.#aboveTags = new Set([...this.#tags].flatMap(ancestorsOf));
  }

  /** `labels` are those before the service's name: `[_PORT._tcp.][TAG.]`. Undefined if there is no such name. */
  find(labels: readonly string[]): Records | undefined {
    const name = labels.join('.');
    const records = this.#known.get(name) ?? this.#make(labels);
    if (records) this.#known.set(name, records);
    return records;
  }

  #make(labels: readonly string[]): Records | undefined {
    const tagIn = (from: number): string | undefined => labels.slice(from).join('.') || undefined;
    const exists = (tag: string | undefined): boolean => tag === undefined || this.#tags.has(tag);
    const [first = '', second] = labels;
    if (exists(tagIn(0))) return this.#records(tagIn(0), undefined);
    if (first.startsWith('_') && isProtocol(second) && exists(tagIn(2))) {
      const port = first.slice(1);
      if (this.#instances.some((instance) => portOf(instance, port))) return this.#records(tagIn(2), port);
    }
    return this.#aboveTags.has(labels.join('.')) || (isProtocol(first) && exists(tagIn(1))) ? NO_RECORDS : undefined;
  }

  #records(tag: string | undefined, port: string | undefined): Records {
    const { settings } = this;
    const choose = (isUsable: (instance: HealthEvent) => unknown): readonly HealthEvent[] =>
      routeTraffic(this.#instances.filter(hasHost).filter(isUsable), { mesh: settings.mesh, tag }).chosen;
    let addresses: ReadonlyMap<number, Encoded[]> | undefined;
    let services: Encoded[] | undefined;
    return (type) => {
      const hasPort = (instance: HealthEvent): unknown => portOf(instance, port);
      if (type === TYPES.SRV) return (services ??= serviceRecords(choose(hasPort), port, settings));
      addresses ??= addressRecords(choose(port === undefined ? hasHost : hasPort).flatMap(addressesOf), settings);
      return addresses.get(type) ?? [];
    };
  }
}

export function addressRecords(addresses: readonly string[], { ttl }: ZoneSettings): Map<number, Encoded[]> {
  const ofFamily = (family: number): Encoded[] => {
    const all = addresses.filter((address) => isIP(address) === family);
    const distinct = new Map(all.map((address) => [labelOfAddress(address), address]));
    return Array.from(distinct.values(), (address) => ({ bytes: encodeAnswer(addressRecord(address, ttl)) }));
  };
  // An alias cannot stand beside addresses, and a name has only one.
  const alias = addresses.every(isHostName) ? addresses[Math.floor(Math.random() * addresses.length)] : undefined;
  const aliases = alias ? [{ bytes: encodeAnswer({ name: '.', type: 'CNAME', ttl, data: alias }) }] : undefined;
  return new Map([
    [TYPES.A, aliases ?? ofFamily(4)],
    [TYPES.AAAA, aliases ?? ofFamily(6)],
    [TYPES.CNAME, aliases ?? []],
  ]);
}

function serviceRecords(
  instances: readonly HealthEvent[],
  portName: string | undefined,
  { domain, ttl }: ZoneSettings,
): Encoded[] {
  const additionals = new Map<string, Buffer[]>();
  const endpoints = new Map<string, { target: string; port: number; weight: number }>();
  let heaviest = HEAVIEST;
  for (const instance of instances) {
    const { address } = instance;
    const isName = isHostName(address);
    const target = isName ? address.toLowerCase() : `${labelOfAddresses(addressesOf(instance))}.addr.${domain}`;
    const recordOf = (ip: string): Buffer => encodeRecord(addressRecord(ip, ttl, target));
    if (!isName) additionals.set(target, addressesOf(instance).map(recordOf));
    const port = portOf(instance, portName) ?? 0;
    const weight = instance.weight + (endpoints.get(`${target}:${port}`)?.weight ?? 0);
    endpoints.set(`${target}:${port}`, { target, port, weight });
    heaviest = Math.max(heaviest, weight);
  }
  return Array.from(endpoints.values(), ({ target, port, weight }) => {
    const data = { priority: 1, weight: Math.max(1, Math.round((weight * HEAVIEST) / heaviest)), port, target };
    return { bytes: encodeAnswer({ name: '.', type: 'SRV', ttl, data }), additionals: additionals.get(target) };
  });
}
