import type { HealthEvent } from '@muster/contracts';
import { isSameService } from '@muster/contracts/core';
import { matchesSelector } from '@muster/domain/model';
import { withoutColours } from '../words.ts';
import { Listing } from './listing.ts';
import { matcherOf, readSelector } from './search.ts';

type Shown = 'namespace' | 'workload' | 'service' | 'time' | 'state' | 'reason' | 'address' | 'agent' | 'weight';

/** What the tables need of a health event. */
export interface Row extends Pick<
  HealthEvent,
  Shown | 'uid' | 'revision' | 'labels' | 'locality' | 'mesh' | 'ownWeight'
> {
  readonly key: string;
  /** All that a search looks through, in lower case. */
  readonly text: string;
}

/** All that is not empty must hold. */
export type Search = Readonly<Record<'words' | 'state' | 'namespace' | 'service' | 'selector', string>>;

/** A space sorts before any character of a name, so this is the order of the gateway's snapshot. */
const keyOf = (namespace: string, name: string): string => `${namespace} ${name}`;

/** The latest state of workloads, with one search that each change keeps up to date. */
export class Fleet {
  readonly #rows = new Map<string, Row>();
  readonly #all = new Listing<Row>([], () => true);
  #found: { readonly id: string; readonly listing: Listing<Row> } | undefined;

  /** By namespace and name. */
  get all(): readonly Row[] {
    return this.#all.items;
  }

  apply(event: HealthEvent): void {
    const key = keyOf(event.namespace, event.workload);
    const row = event.state === 'removed' ? undefined : rowOf(key, event);
    // A workload that moves to another service may appear there before its old self is removed.
    if (!row && this.#rows.get(key)?.uid !== event.uid) return;
    if (row) this.#rows.set(key, row);
    else this.#rows.delete(key);
    this.#all.set(key, row);
    this.#found?.listing.set(key, row);
  }

  /** Only a search that differs from the last goes through the fleet. */
  find(search: Search): readonly Row[] {
    const { words, state, namespace, service, selector } = search;
    const id = JSON.stringify(search);
    if (this.#found?.id !== id) {
      const [matches, labels] = [matcherOf(words), readSelector(selector)];
      const test = (row: Row): boolean =>
        (state === '' || row.state === state) &&
        (namespace === '' || row.namespace === namespace) &&
        (service === '' || isSameService(row.service, service)) &&
        (selector === '' || (labels !== undefined && matchesSelector(labels, row.labels))) &&
        matches(row.text, row.labels);
      this.#found = { id, listing: new Listing(this.all, test) };
    }
    return this.#found.listing.items;
  }
}

function rowOf(key: string, event: HealthEvent): Row {
  const { service, state, address, agent, labels, locality } = event;
  const reason = withoutColours(event.reason);
  const text = [key, service, state, reason, address, agent, locality, ...event.tags, ...Object.entries(labels).flat()]
    .join(' ')
    .toLowerCase();
  return {
    key,
    text,
    service,
    state,
    reason,
    address,
    agent,
    labels,
    locality,
    namespace: event.namespace,
    workload: event.workload,
    uid: event.uid,
    revision: event.revision,
    time: event.time,
    mesh: event.mesh,
    weight: event.weight,
    ownWeight: event.ownWeight,
  };
}
