import { kinds, type Maintenance, type Workload } from '@muster/contracts';
import { endOf, expiryOf, selectionOf, traitsOf, withMaintenanceStatus } from '@muster/domain/health';
import { SelectorIndex } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { Emitter, inSlices, WorkQueue, type Counter } from '@muster/platform/runtime';
import type { View } from './view.ts';

const MERGE_MS = 100;
/** Trying this many workloads costs about as much as one pass of a work queue. */
const TRIES_PER_PASS = 500;

/** The maintenances in force that select by the same words. They share the work of finding their workloads. */
interface Coverage {
  readonly id: string;
  readonly selection: ReturnType<typeof selectionOf>;
  /** The keys of the maintenances. */
  readonly keys: Set<string>;
  first: string | undefined;
  /** How many workloads it selects, once they have been counted. */
  workloads?: number;
  /** The count that the maintenances have been given. */
  reported?: number;
  /** Its workloads have yet to hear of a change. */
  hasNews: boolean;
}

const firstOf = (keys: readonly (string | undefined)[]): string | undefined =>
  keys.reduce((first, key) => (first === undefined || (key !== undefined && key < first) ? key : first), undefined);

/** Knows which workloads each maintenance covers, ends it on time, and keeps its status. */
export class Maintenances {
  /** Fires with the keys of workloads that a maintenance has begun or ceased to cover, or covers on other terms. */
  readonly changes = new Emitter<Iterable<string>>();
  /** Until then `over` knows only some of them. */
  readonly loaded: Promise<void>;
  readonly #coverages = new Map<string, Coverage>();
  /** By the key of each maintenance in force. */
  readonly #coverageOf = new Map<string, Coverage>();
  readonly #index = new SelectorIndex<Coverage>();
  readonly #statuses: WorkQueue;
  readonly #selections: WorkQueue;
  readonly #tries: Counter;
  #tried: number;

  constructor(
    private readonly term: Term,
    private readonly view: View,
  ) {
    this.#tries = term.metrics.counter('maintenance_tries_total', 'Tries of whether a maintenance selects a workload');
    this.#tried = view.workloadsByTraits.tried;
    this.#statuses = new WorkQueue(term, 'maintenances', (key) => this.#keepStatus(key));
    const select = (id: string): Promise<void> => Promise.resolve(this.#select(id));
    this.#selections = new WorkQueue(term, 'selections', select, undefined, (id) => this.#costOf(id));

    view.maintenances.changes.on(term.scope, ({ key, previous, current }) => {
      if (previous?.metadata.generation !== current?.metadata.generation) this.#file(key, true);
    });
    view.workloads.changes.on(term.scope, ({ previous, current }) => {
      if (previous) this.#count(previous, -1);
      if (current) this.#count(current, 1);
    });
    // The start of a term has every workload looked at anyway.
    this.loaded = inSlices(term.scope, view.maintenances.keys(), (key) => this.#file(key, false));
  }

  /** Of several, the one whose name comes first, so that every leader gives the same reason. */
  over(workload: Workload): Maintenance | undefined {
    const key = firstOf(this.#matching(workload).map(({ first }) => first));
    return key === undefined ? undefined : this.view.maintenances.get(key);
  }

  #matching(workload: Workload): Coverage[] {
    if (this.#coverages.size === 0) return [];
    const { labels, fields } = traitsOf(workload);
    const coverages = this.#index.matching({ labels, fields: { ...fields, name: workload.metadata.name } });
    this.#countTries();
    return [...coverages];
  }

  #file(key: string, isNews: boolean): void {
    const before = this.#coverageOf.get(key);
    this.#coverageOf.delete(key);
    before?.keys.delete(key);
    if (before?.first === key) this.#setFirst(before, firstOf([...before.keys]), isNews);

    const maintenance = this.view.maintenances.get(key);
    if (maintenance && this.term.clock.now() < endOf(maintenance)) {
      const coverage = this.#coverageFor(maintenance);
      this.#coverageOf.set(key, coverage);
      coverage.keys.add(key);
      if (firstOf([coverage.first, key]) === key) this.#setFirst(coverage, key, isNews);
    }
    this.#statuses.add(key);
  }

  #coverageFor(maintenance: Maintenance): Coverage {
    const selection = selectionOf(maintenance);
    const id = JSON.stringify(selection);
    const known = this.#coverages.get(id);
    if (known) return known;
    const coverage = { id, selection, keys: new Set<string>(), first: undefined, hasNews: false };
    this.#coverages.set(id, coverage);
    this.#index.set(coverage, selection);
    return coverage;
  }

  #setFirst(coverage: Coverage, key: string | undefined, isNews: boolean): void {
    coverage.first = key;
    coverage.hasNews ||= isNews;
    this.#selections.add(coverage.id);
  }

  #count(workload: Workload, step: 1 | -1): void {
    for (const coverage of this.#matching(workload)) {
      if (coverage.workloads === undefined) continue;
      coverage.workloads += step;
      this.#selections.addSoon(coverage.id, MERGE_MS);
    }
  }

  #costOf(id: string): number {
    const named = this.#coverages.get(id)?.selection.fields.name.length ?? 0;
    return (named > 0 ? named : this.view.workloads.size) / TRIES_PER_PASS;
  }

  #select(id: string): void {
    const coverage = this.#coverages.get(id);
    if (!coverage) return;
    if (coverage.hasNews || coverage.workloads === undefined) {
      const selected = this.#workloadsOf(coverage);
      coverage.workloads = selected.size;
      if (coverage.hasNews) this.changes.emit(selected);
      coverage.hasNews = false;
    }
    if (coverage.reported !== coverage.workloads) this.#statuses.addInSlices(coverage.keys);
    coverage.reported = coverage.workloads;
    if (coverage.keys.size > 0) return;
    this.#coverages.delete(id);
    this.#index.delete(coverage);
  }

  /** A name leads straight to its key, so the index of workloads need not hold the names. */
  #workloadsOf({ selection }: Coverage): Set<string> {
    const { name: names, ...fields } = selection.fields;
    const named = names.length > 0 ? names.map((name) => kinds.Workload.key(fields.namespace, name)) : undefined;
    const selected = this.view.workloadsByTraits.selected({ ...selection, fields }, named);
    this.#countTries();
    return selected;
  }

  #countTries(): void {
    const tried = this.#index.tried + this.view.workloadsByTraits.tried;
    if (tried > this.#tried) this.#tries.inc(undefined, tried - this.#tried);
    this.#tried = tried;
  }

  async #keepStatus(key: string): Promise<number | undefined> {
    const now = this.term.clock.now();
    const maintenance = await this.view.maintenances.update(key, (current) => {
      if (!current || now >= expiryOf(current)) return undefined;
      const workloads = now < endOf(current) ? this.#coverageOf.get(key)?.workloads : 0;
      // Counting them asks for another pass.
      return workloads === undefined ? current : withMaintenanceStatus(current, workloads, now);
    });
    if (!maintenance) return undefined;
    const end = endOf(maintenance);
    if (now >= end && this.#coverageOf.has(key)) this.#file(key, true);
    const wakeAt = now < end ? end : expiryOf(maintenance);
    return wakeAt === Infinity ? undefined : wakeAt - this.term.clock.now();
  }
}
