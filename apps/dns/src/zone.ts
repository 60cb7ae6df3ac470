import { isIPv4 } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { NamesAbove, serviceKey, type InstanceChange, type NodeView, type TrafficView } from '@muster/views/traffic';
import type { Answer } from 'dns-packet';
import { TYPES } from './query.ts';
import { AddressRecords } from './record-sets.ts';
import { addressesOfLabel, addressRecord, encodeAnswer, encodeRecord, type Records } from './records.ts';
import { isProtocol, NO_RECORDS, ServiceNames, type ZoneSettings } from './service-names.ts';

interface Service {
  /** Of its instances. */
  readonly keys: Set<string>;
  /** Made for the first query. */
  names?: ServiceNames;
}

const DEFAULT_NAMESPACE = 'default';

/** Which names exist under the domain, and their records. */
export class Zone {
  /** It has had a full state, so a name that it lacks does not exist. */
  isLoaded = false;
  /** Goes with an answer that has no records, and says how long that may be cached. */
  readonly authority: Buffer;
  readonly #domain: readonly string[];
  readonly #apex: Records;
  readonly #services = new Map<string, Service>();
  readonly #aboveServices = new NamesAbove();

  constructor(
    private readonly settings: ZoneSettings,
    private readonly nodes: Pick<NodeView, 'get' | 'hasBelow'>,
    private readonly traffic: Pick<TrafficView, 'instance'>,
  ) {
    const { domain: name, ttl } = settings;
    this.#domain = name.split('.');
    // As RFC 6303 has them for a zone that is served locally and never transferred.
    const timers = { serial: 1, refresh: 3600, retry: 1200, expire: 604_800, minimum: ttl };
    const soa: Answer = { name, type: 'SOA', ttl, data: { mname: name, rname: 'nobody.invalid', ...timers } };
    const apex = new Map([
      [TYPES.SOA, [{ bytes: encodeAnswer(soa) }]],
      [TYPES.NS, [{ bytes: encodeAnswer({ name, type: 'NS', ttl, data: name }) }]],
    ]);
    this.authority = encodeRecord(soa);
    this.#apex = (type) => apex.get(type) ?? [];
  }

  take({ key, service, previous, current }: InstanceChange): void {
    const known = this.#services.get(service);
    const keys = known?.keys ?? new Set<string>();
    known?.names?.move(previous, current);
    keys[current ? 'add' : 'delete'](key);
    const exists = keys.size > 0;
    if (exists) this.#services.set(service, known ?? { keys });
    else this.#services.delete(service);
    if (exists !== !!known) this.#aboveServices.count(service, exists ? 1 : -1);
  }

  contains(name: readonly string[]): boolean {
    const start = name.length - this.#domain.length;
    return this.#domain.every((label, index) => name[start + index] === label);
  }

  /** Takes a name that the zone contains. Undefined if neither it nor any name below it exists. */
  find(name: readonly string[]): Records | undefined {
    const labels = name.slice(0, -this.#domain.length);
    if (labels.length === 0) return this.#apex;
    if (labels.at(-1) !== this.settings.datacenter) return this.#inDatacenter(labels);
    // A namespace of that name comes first.
    return firstOf([this.#inDatacenter(labels), this.#inDatacenter(labels.slice(0, -1))]);
  }

  #inDatacenter(labels: readonly string[]): Records | undefined {
    const last = labels.at(-1);
    if (last === undefined) return NO_RECORDS;
    return firstOf([
      labels.at(-2) === 'service' ? this.#inNamespace(last, labels.slice(0, -2)) : undefined,
      last === 'service' ? this.#inNamespace(DEFAULT_NAMESPACE, labels.slice(0, -1)) : undefined,
      last.startsWith('_') ? this.#inConsulForm(DEFAULT_NAMESPACE, labels) : undefined,
      labels.at(-2) === 'node' ? this.#node(last, labels.slice(0, -2)) : undefined,
      last === 'node' ? this.#node(DEFAULT_NAMESPACE, labels.slice(0, -1)) : undefined,
      last === 'addr' ? this.#address(labels.slice(0, -1)) : undefined,
      labels.length === 1 ? (this.#above(last, '') ?? this.#node(last, [])) : undefined,
    ]);
  }

  /** `labels` are those before `service`. Names and tags may both have dots: the longest service's name wins. */
  #inNamespace(namespace: string, labels: readonly string[]): Records | undefined {
    return firstOf([
      ...labels.map((_, start) => this.#service(namespace, labels.slice(start))?.find(labels.slice(0, start))),
      this.#inConsulForm(namespace, labels),
      this.#above(namespace, labels.join('.')),
    ]);
  }

  /** `_SERVICE._tcp` or `_SERVICE._TAG`. */
  #inConsulForm(namespace: string, labels: readonly string[]): Records | undefined {
    if (labels.length > 2 || !labels.every((label) => label.startsWith('_'))) return undefined;
    const [service = '', tag] = labels;
    if (tag === undefined) return this.#above(namespace, '');
    return this.#service(namespace, [service.slice(1)])?.find(isProtocol(tag) ? [] : [tag.slice(1)]);
  }

  /** The target of an SRV record spells out its address, so any replica resolves it, whatever has changed since. */
  #address([label, ...others]: readonly string[]): Records | undefined {
    if (label === undefined) return NO_RECORDS;
    const addresses = others.length === 0 ? addressesOfLabel(label) : [];
    if (addresses.length === 0) return undefined;
    return (type) =>
      addresses
        .filter((address) => type === (isIPv4(address) ? TYPES.A : TYPES.AAAA))
        .map((address) => ({ bytes: encodeAnswer(addressRecord(address, this.settings.ttl)) }));
  }

  #node(namespace: string, labels: readonly string[]): Records | undefined {
    const name = labels.join('.');
    const node = this.nodes.get(namespace, name);
    if (node) return (type) => new AddressRecords(this.settings.ttl).count(node.address, 1).of(type);
    return this.nodes.hasBelow(namespace, name) ? NO_RECORDS : undefined;
  }

  #above(namespace: string, name: string): Records | undefined {
    return this.#aboveServices.has(serviceKey(namespace, name)) ? NO_RECORDS : undefined;
  }

  #service(namespace: string, labels: readonly string[]): ServiceNames | undefined {
    const service = this.#services.get(serviceKey(namespace, labels.join('.')));
    return service && (service.names ??= new ServiceNames(() => this.#instancesOf(service), this.settings));
  }

  #instancesOf({ keys }: Service): HealthEvent[] {
    return [...keys].flatMap((key) => this.traffic.instance(key) ?? []);
  }
}

/** Of the ways to read a name, one that has records of its own goes before one that only has names below it. */
const firstOf = (readings: readonly (Records | undefined)[]): Records | undefined =>
  readings.find((records) => records && records !== NO_RECORDS) ?? readings.find(Boolean);
