import { agentKeyOf } from '@muster/agent/server';
import { kinds, namesIn, type HealthEvent, type Workload } from '@muster/contracts';
import { formatTime, MusterError, SECOND } from '@muster/contracts/core';
import { evaluateOrphan, evaluateOutlived, evaluateRemoved, evaluateWorkload, type News } from '@muster/domain/health';
import { isSameSession } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { KeyedMutex, WorkQueue, type Counter } from '@muster/platform/runtime';
import { TOMBSTONE_RETENTION_MS } from '@muster/platform/store';
import { Bridges } from './bridges.ts';
import type { AgentLeases } from './leases.ts';
import type { Maintenances } from './maintenances.ts';
import { eventKeyOf, type View } from './view.ts';

/** A report follows a hello at once. Waiting for it saves an event that would only say there is none yet. */
const FIRST_REPORT_MS = SECOND;
/** How long agents get to rebuild a lost store before their workloads count as unknown. */
const REBUILD_MS = 10 * SECOND;

/** Keeps each workload's health event in line with the facts. Keys are the events' subjects. */
export class Publisher {
  readonly #mutex = new KeyedMutex();
  /** Keys are those of workloads, whose records it reads a few at a time. */
  readonly #reviews: WorkQueue;
  readonly #published: Counter<'state'>;
  readonly #startedAt: number;
  readonly #bridges: Bridges;

  constructor(
    private readonly term: Term,
    private readonly view: View,
    private readonly leases: AgentLeases,
    private readonly maintenances: Maintenances,
  ) {
    const { scope, metrics } = term;
    this.#startedAt = term.clock.monotonic();
    const queue = new WorkQueue(term, 'workloads', (key) => this.#reconcile(key));
    this.#reviews = new WorkQueue(term, 'reviews', (key) => {
      const workload = view.workloads.get(key);
      if (workload) queue.add(eventKeyOf(workload));
      return Promise.resolve();
    });
    this.#published = metrics.counter('health_events_total', 'Health events stored', ['state']);

    view.workloads.changes.on(scope, ({ previous, current }) => {
      if (previous && previous.metadata.uid !== current?.metadata.uid) queue.add(eventKeyOf(previous));
      if (!current) return;
      const { session } = current.status;
      if (session && !isSameSession(session, previous?.status.session))
        queue.addSoon(eventKeyOf(current), FIRST_REPORT_MS);
      else queue.add(eventKeyOf(current));
    });
    view.events.changes.on(scope, ({ key, current, final }) => {
      // Outside the key's turn, it is the late write of an earlier leader.
      if (this.#mutex.isLocked(key)) this.#published.inc({ state: (current ?? final)?.state ?? '' });
      else queue.add(key);
    });
    this.#bridges = new Bridges(term, view.bridged);
    this.#bridges.changes.on(scope, (key) => queue.add(key));
    leases.losses.on(scope, (agentKey) => this.#review(view.attachments.keysOf(agentKey)));
    maintenances.changes.on(scope, (keys) => this.#review(keys));
    view.namespaces.changes.on(scope, ({ key, previous, current }) => {
      if (!previous?.status.observedGeneration || previous.status.mesh !== current?.status.mesh)
        this.#review(view.workloadsByTraits.selected({ fields: { namespace: namesIn(key).name } }));
    });
    queue.addInSlices(view.events.keys());
    const newcomers = new WorkQueue(term, 'newcomers', (key) => {
      const workload = view.workloads.get(key);
      if (workload && !view.events.has(eventKeyOf(workload))) queue.add(eventKeyOf(workload));
      return Promise.resolve();
    });
    newcomers.addInSlices(view.workloads.keys());
  }

  #review(workloadKeys: Iterable<string>): void {
    for (const key of workloadKeys) this.#reviews.add(key);
  }

  /** Stores the event that is due, if any. `newsOf` is asked at the last moment, and again after a conflict. */
  publish(key: string, newsOf: (workload: Workload) => News = () => ({})): Promise<void> {
    return this.#mutex.run(key, async () => {
      await this.#endIfReplaced(key);
      await this.#update(key, (before, time) => {
        const workload = this.#workloadAt(key);
        if (!workload) return before;
        if (before && before.uid !== workload.metadata.uid) {
          throw new MusterError(
            'unavailable',
            `the workload ${workload.metadata.name} was replaced just now; try again`,
          );
        }
        const link = this.leases.linkTo(agentKeyOf(workload));
        const maintenance = this.maintenances.over(workload);
        const mesh = this.#meshOf(workload, before);
        return evaluateWorkload(
          { workload, link, maintenance, mesh, bridges: this.#bridges.states, ...newsOf(workload) },
          before,
          time,
        );
      });
    });
  }

  /** `isDue` is asked at the last moment. */
  async markOutlived(key: string, isDue: (event: HealthEvent) => boolean): Promise<void> {
    await this.#mutex.run(key, () =>
      this.#update(key, (before, time) => (before && isDue(before) ? evaluateOutlived(before, time) : before)),
    );
  }

  async #reconcile(key: string): Promise<number | undefined> {
    await this.publish(key);
    if (!this.#isOrphan(key)) return undefined;
    const waitMs = this.#startedAt + REBUILD_MS - this.term.clock.monotonic();
    if (waitMs > 0) return waitMs;
    const event = await this.#mutex.run(key, () =>
      this.#update(key, (before, time) => {
        if (!before || !this.#isOrphan(key)) return before;
        const orphan = evaluateOrphan(before, time);
        return this.term.clock.now() - Date.parse(orphan.time) < TOMBSTONE_RETENTION_MS
          ? orphan
          : evaluateRemoved(before, time);
      }),
    );
    return event && Date.parse(event.time) + TOMBSTONE_RETENTION_MS - this.term.clock.now();
  }

  /** Announces the removal of a workload that was deleted, or has a successor. */
  async #endIfReplaced(key: string): Promise<void> {
    const isStale = (event: HealthEvent | undefined): event is HealthEvent =>
      event !== undefined && event.uid !== this.#workloadAt(key)?.metadata.uid;
    if (!isStale(this.view.events.get(key))) return;
    // The event may be newer than this view of the workloads.
    await this.view.workloads.refresh(workloadKeyAt(key));
    await this.#update(key, (before, time) =>
      isStale(before) && !this.#isOrphan(key) ? evaluateRemoved(before, time) : before,
    );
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

  #workloadAt(key: string): Workload | undefined {
    const workload = this.view.workloads.get(workloadKeyAt(key));
    return workload && eventKeyOf(workload) === key ? workload : undefined;
  }

  #update(
    key: string,
    evaluate: (before: HealthEvent | undefined, time: string) => HealthEvent | undefined,
  ): Promise<HealthEvent | undefined> {
    return this.view.events.update(key, (before) => {
      // The leases of a term that is over say nothing any more.
      if (this.term.scope.isOver())
        throw new MusterError('unavailable', `${this.term.name} is handing over; try again`);
      return evaluate(before, formatTime(this.term.clock.now()));
    });
  }
}

function workloadKeyAt(eventKey: string): string {
  const { namespace, name } = namesIn(eventKey);
  return kinds.Workload.key(namespace, name);
}
