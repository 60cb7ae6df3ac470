import { agentKeyOf } from '@muster/agent/server';
import { kinds, namesIn, serviceSubject, type HealthEvent, type Workload } from '@muster/contracts';
import { formatTime, MusterError, SECOND } from '@muster/contracts/core';
import {
  endOf,
  evaluateOrphan,
  evaluateOutlived,
  evaluateRemoved,
  evaluateWorkload,
  type Locations,
  type News,
} from '@muster/domain/health';
import { isSameSession } from '@muster/domain/model';
import { trafficRoleOf } from '@muster/domain/traffic';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import { TOMBSTONE_RETENTION_MS, type JournalWriter } from '@muster/platform/store';
import { Bridges } from './bridges.ts';
import type { AgentLeases } from './leases.ts';
import type { Maintenances } from './maintenances.ts';
import { eventKeyOf, type View } from './view.ts';

/** A report follows a hello at once. Waiting for it saves an event that would only say there is none yet. */
const FIRST_REPORT = { ms: SECOND, msPerClaim: 5 };
/** How long agents get to rebuild a lost store before their workloads count as unknown. */
const REBUILD_MS = 10 * SECOND;
/** Each waits for the journal, so this is how many events that no report has caused fit in a batch. */
const PASSES_AT_ONCE = 1024;

/** Keeps each workload's health event in line with the facts. Keys are the events' subjects. */
export class Publisher {
  readonly #queue: WorkQueue;
  /** Keys are those of workloads, whose records it reads a few at a time. */
  readonly #reviews: WorkQueue;
  readonly #startedAt: number;
  readonly #bridges: Bridges;

  constructor(
    private readonly term: Term,
    private readonly view: View,
    private readonly journal: JournalWriter,
    private readonly leases: AgentLeases,
    private readonly maintenances: Maintenances,
    private readonly locations: Locations,
  ) {
    const { scope, metrics } = term;
    this.#startedAt = term.clock.monotonic();
    const queue = (this.#queue = new WorkQueue(term, 'workloads', (key) => this.#reconcile(key), PASSES_AT_ONCE));
    this.#reviews = new WorkQueue(term, 'reviews', (key) => {
      const workload = view.workloads.get(key);
      if (workload) queue.add(eventKeyOf(workload));
      return Promise.resolve();
    });
    const published = metrics.counter('health_events_total', 'Health events stored', ['state']);

    view.workloads.changes.on(scope, ({ previous, current }) => {
      if (previous && previous.metadata.uid !== current?.metadata.uid) queue.add(eventKeyOf(previous));
      if (!current) return;
      const { session, agent } = current.status;
      if (!session || isSameSession(session, previous?.status.session)) return queue.add(eventKeyOf(current));
      const claims = view.agents.get(kinds.Agent.key(current.metadata.namespace, agent))?.spec.claims.length ?? 0;
      queue.addSoon(eventKeyOf(current), FIRST_REPORT.ms + claims * FIRST_REPORT.msPerClaim);
    });
    view.events.changes.on(scope, ({ key, current, final, isOwn }) => {
      if (isOwn) published.inc({ state: (current ?? final)?.state ?? '' });
      // It may be the late write of an earlier leader.
      else queue.add(key);
    });
    this.#bridges = new Bridges(term, view.bridged);
    this.#bridges.changes.on(scope, (key) => queue.add(key));
    leases.losses.on(scope, (agentKey) => this.review(view.attachments.keysOf(agentKey)));
    maintenances.changes.on(scope, (keys) => this.review(keys));
    view.weights.changes.on(scope, ({ key }) => {
      const { namespace, name } = namesIn(key);
      this.review([kinds.Workload.key(namespace, name)]);
    });
    view.namespaces.changes.on(scope, ({ key, previous, current }) => {
      if (!previous?.status.observedGeneration || previous.status.mesh !== current?.status.mesh)
        this.review(view.workloadsByTraits.selected({ fields: { namespace: namesIn(key).name } }));
    });
    queue.addInSlices(view.events.keys());
    const newcomers = new WorkQueue(term, 'newcomers', (key) => {
      const workload = view.workloads.get(key);
      if (workload && !view.events.has(eventKeyOf(workload))) queue.add(eventKeyOf(workload));
      return Promise.resolve();
    });
    newcomers.addInSlices(view.workloads.keys());
  }

  review(workloadKeys: Iterable<string>): void {
    for (const key of workloadKeys) this.#reviews.add(key);
  }

  /**
   * Puts the event that is due, if any, in the journal's next batch. False if the end of an earlier workload of that name
   * must be announced first, which only `publish` can do.
   */
  step(key: string, workload: Workload, news?: News): boolean {
    const before = this.#eventAt(key);
    if (before && before.uid !== workload.metadata.uid) return false;
    const maintenance = this.maintenances.over(workload);
    const facts = {
      workload,
      link: this.leases.linkTo(agentKeyOf(workload)),
      maintenance,
      closeAt: maintenance && this.maintenances.closeAtOf(workload),
      weight: this.#weightOf(workload),
      mesh: this.#meshOf(workload, before),
      bridges: this.#bridges.states,
      locations: this.locations,
      isLast: workload.spec.flapHold && this.#isLast(key, workload),
      report: news?.report,
      probed: news?.probed,
      editAdded: news?.editAdded,
    };
    const event = evaluateWorkload(facts, before, this.#time());
    if (event !== before) this.journal.put(this.view.events, key, event, before);
    // The first report has come, and its agent will send it until it is stored.
    if (!before && news?.report) this.#queue.callOff(key);
    return true;
  }

  /** Stores the event that is due, if any. `newsOf` is asked at the last moment. */
  async publish(key: string, newsOf?: (workload: Workload) => News): Promise<void> {
    if (this.#isStale(key)) await this.#endReplaced(key);
    const workload = this.#workloadAt(key);
    if (workload && !this.step(key, workload, newsOf?.(workload))) {
      throw new MusterError('unavailable', `the workload ${workload.metadata.name} was replaced just now; try again`);
    }
    await this.journal.stored();
  }

  async markOutlived(key: string, isDue: (event: HealthEvent) => boolean): Promise<void> {
    await this.#update(key, (before, time) => (isDue(before) ? evaluateOutlived(before, time) : before));
  }

  async #reconcile(key: string): Promise<number | undefined> {
    await this.publish(key);
    if (!this.#isOrphan(key)) return undefined;
    const waitMs = this.#startedAt + REBUILD_MS - this.term.clock.monotonic();
    if (waitMs > 0) return waitMs;
    const event = await this.#update(key, (before, time) => {
      const orphan = evaluateOrphan(before, time);
      const isRecent = this.term.clock.now() - Date.parse(orphan.time) < TOMBSTONE_RETENTION_MS;
      return isRecent ? orphan : evaluateRemoved(before, time);
    });
    return event && Date.parse(event.time) + TOMBSTONE_RETENTION_MS - this.term.clock.now();
  }

  /** Announces the removal of a workload that was deleted, or has a successor. */
  async #endReplaced(key: string): Promise<void> {
    // The event may be newer than this view of the workloads.
    await this.view.workloads.confirm(workloadKeyAt(key));
    if (this.#isStale(key) && !this.#isOrphan(key)) await this.#update(key, evaluateRemoved);
  }

  #isStale(key: string): boolean {
    const event = this.#eventAt(key);
    return event !== undefined && event.uid !== this.#workloadAt(key)?.metadata.uid;
  }

  /** Whether the event's workload has neither a record nor a tombstone: it was not deleted, but lost with the store. */
  #isOrphan(key: string): boolean {
    return this.view.events.has(key) && this.view.workloads.sequenceOf(workloadKeyAt(key)) === 0;
  }

  /** A Namespace in use is missing or not yet evaluated only until membership gets to it, which must cost it no traffic. */
  #meshOf({ metadata }: Workload, before: HealthEvent | undefined): string {
    const status = this.view.namespaces.get(kinds.Namespace.key('', metadata.namespace))?.status;
    return status?.observedGeneration ? status.mesh : (before?.mesh ?? '');
  }

  #weightOf({ metadata: { namespace, name } }: Workload): number | undefined {
    const { weights } = this.view;
    const override = weights.size === 0 ? undefined : weights.get(kinds.WeightOverride.key(namespace, name));
    return override && this.term.clock.now() < endOf(override) ? override.spec.weight : undefined;
  }

  #isLast(key: string, { metadata, spec }: Workload): boolean {
    const own = this.view.events.get(key);
    const { routable } = this.view.tallies.of(serviceSubject(metadata.namespace, spec.service)).traffic.roles;
    return routable <= Number(own !== undefined && trafficRoleOf(own) === 'routable');
  }

  #workloadAt(key: string): Workload | undefined {
    const workload = this.view.workloads.get(workloadKeyAt(key));
    return workload && eventKeyOf(workload) === key ? workload : undefined;
  }

  #eventAt(key: string): HealthEvent | undefined {
    return this.journal.get(this.view.events, key);
  }

  #time(): string {
    return formatTime(this.term.clock.now());
  }

  #update(key: string, evaluate: (before: HealthEvent, time: string) => HealthEvent): Promise<HealthEvent | undefined> {
    return this.journal.update(this.view.events, key, (before) => before && evaluate(before, this.#time()));
  }
}

function workloadKeyAt(eventKey: string): string {
  const { namespace, name } = namesIn(eventKey);
  return kinds.Workload.key(namespace, name);
}
