import { kinds, namesIn, type Maintenance, type Workload } from '@muster/contracts';
import { formatTime, isSame, MusterError, SECOND } from '@muster/contracts/core';
import {
  closeAtOf,
  endOf,
  expiryOf,
  isInForce,
  selectionOf,
  startOf,
  traitsOf,
  withMaintenanceStatus,
  withStart,
} from '@muster/domain/health';
import { SelectorIndex } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { Emitter, inSlices, KeyedMutex, WorkQueue, type Counter } from '@muster/platform/runtime';
import { serveResources } from '@muster/platform/store';
import { findShortfall, getsTraffic, selectWorkloads } from './min-available.ts';
import type { View } from './view.ts';

const MERGE_MS = 100;
/** How soon one that waits for enough instances looks again. */
const RETRY_MS = SECOND;
/** Trying this many workloads costs about as much as one pass of a work queue. */
const TRIES_PER_PASS = 500;

/** The maintenances in force that select by the same words. They share the work of finding their workloads. */
interface Coverage {
  readonly id: string;
  readonly selection: ReturnType<typeof selectionOf>;
  /** The keys of the maintenances. */
  readonly keys: Set<string>;
  first: string | undefined;
  /** When those with a deadline have connections closed, by their keys. */
  readonly deadlines: Map<string, number>;
  /** How many workloads it selects, once they have been counted. */
  workloads?: number;
  /** The count that the maintenances have been given. */
  reported?: number;
  /** Its workloads have yet to hear of a change. */
  hasNews: boolean;
}

const firstOf = (keys: readonly (string | undefined)[]): string | undefined =>
  keys.reduce((first, key) => (first === undefined || (key !== undefined && key < first) ? key : first), undefined);

const isDue = (maintenance: Maintenance, now: number): boolean =>
  now >= startOf(maintenance) && now < endOf(maintenance) && !isInForce(maintenance, now);

/** Knows which workloads each maintenance covers, starts and ends it on time, and keeps its status. */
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
  /** Those of a namespace that have a `minAvailable` start one at a time, so that each counts what the others have taken. */
  readonly #starts = new KeyedMutex();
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
      const isEdited = previous?.metadata.generation !== current?.metadata.generation;
      if (isEdited || previous?.status.started !== current?.status.started) this.#file(key, true);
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

  closeAtOf(workload: Workload): string | undefined {
    const earliest = Math.min(...this.#matching(workload).flatMap(({ deadlines }) => [...deadlines.values()]));
    return earliest === Infinity ? undefined : formatTime(earliest);
  }

  /** Takes writes of Maintenances. */
  serve(): void {
    serveResources(this.term, kinds.Maintenance, this.view.maintenances, {
      lockKeyOf: ({ metadata: { namespace, name }, spec }) => (spec.minAvailable ? namespace : `${namespace}/${name}`),
      mutex: this.#starts,
      admit: (next, current) => this.#admit(next, current),
    });
  }

  /** One that is running goes on when its end or its reason changes. */
  #admit(next: Maintenance, current: Maintenance | undefined): Maintenance {
    const now = this.term.clock.now();
    const isRunning = current !== undefined && isInForce(current, now);
    if (now >= endOf(next) || isSame(next.spec, current?.spec)) return next;
    const startsNow = now >= startOf(next);
    if (startsNow && isRunning && isSame(selectionOf(next), selectionOf(current)))
      return next.status.started === '' ? withStart(next, now) : next;
    // Health will differ by the time that a later one starts, so only what could never do is refused now.
    const shortfall = startsNow ? this.#shortfallOf(next) : findShortfall(this.view, next, () => true);
    if (shortfall === undefined) return withStart(next, startsNow ? now : undefined);
    const cure = 'wait for the other instances, select fewer, or lower minAvailable';
    throw new MusterError('conflict', `the Maintenance ${next.metadata.name} is refused, as ${shortfall}; ${cure}`);
  }

  /** One that has just started is in no event yet. */
  #shortfallOf(maintenance: Maintenance): string | undefined {
    return findShortfall(
      this.view,
      maintenance,
      (workload) => getsTraffic(this.view, workload) && !this.over(workload),
    );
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
    if (before?.deadlines.delete(key)) this.#setFirst(before, before.first, isNews);
    if (before?.first === key) this.#setFirst(before, firstOf([...before.keys]), isNews);

    const maintenance = this.view.maintenances.get(key);
    if (maintenance && isInForce(maintenance, this.term.clock.now())) {
      const coverage = this.#coverageFor(maintenance);
      this.#coverageOf.set(key, coverage);
      coverage.keys.add(key);
      const [first, closeAt] = [firstOf([coverage.first, key]), closeAtOf(maintenance)];
      if (closeAt !== undefined) coverage.deadlines.set(key, closeAt);
      if (first === key || closeAt !== undefined) this.#setFirst(coverage, first, isNews);
    }
    this.#statuses.add(key);
  }

  #coverageFor(maintenance: Maintenance): Coverage {
    const selection = selectionOf(maintenance);
    const id = JSON.stringify(selection);
    const known = this.#coverages.get(id);
    if (known) return known;
    const coverage: Coverage = {
      id,
      selection,
      keys: new Set(),
      first: undefined,
      deadlines: new Map(),
      hasNews: false,
    };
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

  #workloadsOf({ selection }: Coverage): Set<string> {
    const selected = selectWorkloads(this.view, selection);
    this.#countTries();
    return selected;
  }

  #countTries(): void {
    const tried = this.#index.tried + this.view.workloadsByTraits.tried;
    if (tried > this.#tried) this.#tries.inc(undefined, tried - this.#tried);
    this.#tried = tried;
  }

  /** Starts one that is due, or says why it must wait. */
  #start(key: string): Promise<string | undefined> {
    return this.#starts.run(namesIn(key).namespace, async () => {
      let obstacle: string | undefined;
      await this.view.maintenances.update(key, (current) => {
        const now = this.term.clock.now();
        if (!current || !isDue(current, now)) return current;
        obstacle = this.#shortfallOf(current);
        return obstacle === undefined ? withStart(current, now) : current;
      });
      return obstacle;
    });
  }

  async #keepStatus(key: string): Promise<number | undefined> {
    const stored = this.view.maintenances.get(key);
    const now = this.term.clock.now();
    const obstacle = stored && isDue(stored, now) ? await this.#start(key) : undefined;
    const maintenance = await this.view.maintenances.update(key, (current) => {
      if (!current || now >= expiryOf(current)) return undefined;
      const workloads = isInForce(current, now) ? this.#coverageOf.get(key)?.workloads : 0;
      // Counting them asks for another pass.
      return workloads === undefined ? current : withMaintenanceStatus(current, workloads, now, obstacle);
    });
    if (!maintenance) return undefined;
    const end = endOf(maintenance);
    if (now >= end && this.#coverageOf.has(key)) this.#file(key, true);
    const next = [startOf(maintenance), end, expiryOf(maintenance)].find((time) => now < time) ?? Infinity;
    const wakeAt = obstacle === undefined ? next : now + RETRY_MS;
    return wakeAt === Infinity ? undefined : wakeAt - this.term.clock.now();
  }
}
