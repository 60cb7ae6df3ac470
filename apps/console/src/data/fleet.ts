import type { HealthEvent } from '@muster/contracts';
import { foldService, isSameService } from '@muster/contracts/core';
import { TrafficCount, trafficRoleOf, type TrafficRole } from '@muster/domain/traffic';
import { Listing } from './listing.ts';

type Kept =
  'namespace' | 'workload' | 'service' | 'uid' | 'revision' | 'time' | 'state' | 'reason' | 'address' | 'agent';

/** What the tables need of a health event. */
export interface Row extends Pick<HealthEvent, Kept> {
  readonly role: TrafficRole;
  readonly key: string;
  /** All that a search looks through, in lower case. */
  readonly text: string;
}

export interface Totals {
  total: number;
  readonly traffic: TrafficCount;
  readonly states: Map<string, number>;
}

export interface Service extends Totals {
  readonly key: string;
  readonly namespace: string;
  readonly name: string;
}

/** All that is not empty must hold. */
export type Search = Readonly<Record<'words' | 'state' | 'namespace' | 'service', string>>;

/** A space sorts before any character of a name, so this is the order of the gateway's snapshot. */
const keyOf = (namespace: string, name: string): string => `${namespace} ${name}`;

const noTotals = (): Totals => ({ total: 0, traffic: new TrafficCount(), states: new Map() });

export function matcherOf(words: string): (lowerCaseText: string) => boolean {
  const wanted = words.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => wanted.every((word) => text.includes(word));
}

/** The latest state of every workload, with totals and one search that each change keeps up to date. */
export class Fleet {
  readonly totals = noTotals();
  readonly services = new Map<string, Service>();
  readonly #rows = new Map<string, Row>();
  readonly #all = new Listing<Row>([], () => true);
  #found: { readonly id: string; readonly listing: Listing<Row> } | undefined;

  get(namespace: string, workload: string): Row | undefined {
    return this.#rows.get(keyOf(namespace, workload));
  }

  apply(event: HealthEvent): void {
    const key = keyOf(event.namespace, event.workload);
    const previous = this.#rows.get(key);
    const row = event.state === 'removed' ? undefined : rowOf(key, event);
    // A workload that moves to another service may appear there before its old self is removed.
    if (!row && previous?.uid !== event.uid) return;
    if (row) this.#rows.set(key, row);
    else this.#rows.delete(key);
    if (row) this.#count(row, 1);
    if (previous) this.#count(previous, -1);
    this.#all.set(key, row);
    this.#found?.listing.set(key, row);
  }

  /** By namespace and name. Only a search that differs from the last goes through the fleet. */
  find({ words, state, namespace, service }: Search): readonly Row[] {
    const id = JSON.stringify([words, state, namespace, service]);
    if (this.#found?.id !== id) {
      const matches = matcherOf(words);
      const test = (row: Row): boolean =>
        (state === '' || row.state === state) &&
        (namespace === '' || row.namespace === namespace) &&
        (service === '' || isSameService(row.service, service)) &&
        matches(row.text);
      this.#found = { id, listing: new Listing(this.#all.items, test) };
    }
    return this.#found.listing.items;
  }

  #count(row: Row, step: 1 | -1): void {
    add(this.totals, row, step);
    if (row.service === '') return;
    const key = keyOf(row.namespace, foldService(row.service));
    const service = this.services.get(key) ?? { key, namespace: row.namespace, name: row.service, ...noTotals() };
    add(service, row, step);
    if (service.total > 0) this.services.set(key, service);
    else this.services.delete(key);
  }
}

function add(totals: Totals, { state, role }: Row, step: 1 | -1): void {
  totals.total += step;
  totals.traffic.roles[role] += step;
  totals.states.set(state, (totals.states.get(state) ?? 0) + step);
}

function rowOf(key: string, event: HealthEvent): Row {
  const { namespace, workload, service, uid, revision, time, state, reason, address, agent } = event;
  const role = trafficRoleOf(event);
  const labels = Object.entries(event.labels).map(([name, value]) => `${name}=${value}`);
  const text = [key, service, state, reason, address, agent, event.locality, ...event.tags, ...labels]
    .join(' ')
    .toLowerCase();
  return { key, text, namespace, workload, service, uid, revision, time, state, reason, address, agent, role };
}
