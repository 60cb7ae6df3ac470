import { isIP } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { addressesOf, routeTraffic } from '@muster/domain/traffic';
import { ancestorsOf } from '@muster/views/traffic';
import { toLabel, TYPES } from './query.ts';
import { AddressRecords, isHostName, ServiceRecords } from './record-sets.ts';
import type { Records } from './records.ts';

export interface ZoneSettings {
  readonly mesh: string;
  readonly domain: string;
  readonly datacenter: string;
  /** In seconds. */
  readonly ttl: number;
}

export const NO_RECORDS: Records = () => [];

export const isProtocol = (label: string | undefined): boolean => label === '_tcp' || label === '_udp';

const asAsked = (tag: string): string => Buffer.from(tag).toString('latin1').split('.').map(toLabel).join('.');

const hasHost = ({ address }: HealthEvent): boolean => isIP(address) !== 0 || isHostName(address);

function portOf({ ports }: HealthEvent, name: string | undefined): number | undefined {
  const all = Object.entries(ports);
  if (name === undefined && all.length === 1) return all[0]?.[1];
  return all.find(([own]) => own.toLowerCase() === (name ?? 'http'))?.[1];
}

function countIn(counts: Map<string, number>, names: readonly string[], change: number): void {
  for (const name of names) {
    const count = (counts.get(name) ?? 0) + change;
    if (count > 0) counts.set(name, count);
    else counts.delete(name);
  }
}

/** One kind of record of one name: those of its routable instances, and those to which it would fail open. */
interface Selection {
  readonly tag: string | undefined;
  readonly port: string | undefined;
  readonly records: Records;
  count(instance: HealthEvent, change: number): void;
}

function select(settings: ZoneSettings, isSrv: boolean, tag?: string, port?: string): Selection {
  const { mesh, ttl, domain } = settings;
  const make = (): AddressRecords | ServiceRecords =>
    isSrv ? new ServiceRecords(ttl, domain) : new AddressRecords(ttl);
  const [routable, fallback] = [make(), make()];
  let routables = 0;
  return {
    tag,
    port,
    records: (type) => (routables > 0 ? routable : fallback).of(type),
    count(instance, change) {
      const number = portOf(instance, port) ?? 0;
      if (!hasHost(instance) || (number === 0 && (isSrv || port !== undefined))) return;
      const { chosen, isFailingOpen } = routeTraffic([instance], { mesh, tag });
      if (chosen.length === 0) return;
      if (!isFailingOpen) routables += change;
      const set = isFailingOpen ? fallback : routable;
      if (set instanceof ServiceRecords) set.count(addressesOf(instance), number, instance.weight, change);
      else for (const address of addressesOf(instance)) set.count(address, change);
    },
  };
}

const withTagsAsAsked = (instance: HealthEvent): HealthEvent =>
  instance.tags.length === 0 ? instance : { ...instance, tags: instance.tags.map(asAsked) };

/** The names at and below one service. A set of records is made when it is first asked for, and then kept up. */
export class ServiceNames {
  readonly #tags = new Map<string, number>();
  readonly #aboveTags = new Map<string, number>();
  readonly #ports = new Map<string, number>();
  /** Clients choose the names, so only those that exist are kept. */
  readonly #selections = new Map<string, Selection>();

  /** Tell `move` of each change to the instances. */
  constructor(
    private readonly instances: () => readonly HealthEvent[],
    private readonly settings: ZoneSettings,
  ) {
    for (const instance of instances()) this.#count(instance, 1);
  }

  move(previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    if (current) this.#count(current, 1);
    if (previous) this.#count(previous, -1);
    for (const [key, { tag, port }] of this.#selections) if (!this.#exists(tag, port)) this.#selections.delete(key);
  }

  /** `labels` are those before the service's name: `[_PORT._tcp.][TAG.]`. Undefined if there is no such name. */
  find(labels: readonly string[]): Records | undefined {
    const tagIn = (from: number): string | undefined => labels.slice(from).join('.') || undefined;
    const [first = '', second] = labels;
    if (this.#exists(tagIn(0))) return this.#records(tagIn(0));
    if (first.startsWith('_') && isProtocol(second) && this.#exists(tagIn(2), first.slice(1)))
      return this.#records(tagIn(2), first.slice(1));
    const isAbove = this.#aboveTags.has(labels.join('.')) || (isProtocol(first) && this.#exists(tagIn(1)));
    return isAbove ? NO_RECORDS : undefined;
  }

  #exists(tag?: string, port?: string): boolean {
    return (tag === undefined || this.#tags.has(tag)) && (port === undefined || this.#ports.has(port));
  }

  #count(given: HealthEvent, change: number): void {
    const instance = withTagsAsAsked(given);
    const ports = Object.entries(instance.ports).flatMap(([name, number]) => (number ? name.toLowerCase() : []));
    countIn(this.#tags, instance.tags, change);
    countIn(this.#aboveTags, instance.tags.flatMap(ancestorsOf), change);
    countIn(this.#ports, ports, change);
    for (const selection of this.#selections.values()) selection.count(instance, change);
  }

  #records(tag?: string, port?: string): Records {
    return (type) => {
      const isSrv = type === TYPES.SRV;
      const key = `${isSrv} ${port ?? ''} ${tag ?? ''}`;
      let selection = this.#selections.get(key);
      if (!selection) {
        this.#selections.set(key, (selection = select(this.settings, isSrv, tag, port)));
        for (const instance of this.instances()) selection.count(withTagsAsAsked(instance), 1);
      }
      return selection.records(type);
    };
  }
}
