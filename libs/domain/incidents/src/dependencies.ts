import type { HealthEvent, ServicePolicy } from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import type { DependencyState, FindDependencies } from '@muster/domain/remediation';
import { serviceKey } from './causes.ts';
import { lossIn, VANISHED_MS } from './fleet.ts';
import { DependencyGraph } from './graph.ts';

interface Tally {
  instances: number;
  routable: number;
  /** When it last came back. */
  backAt: number;
}

/** Which services wait for a dependency. It follows the tables of health events and, by `policies`, of ServicePolicies. */
export class Dependencies {
  /** Called when `states` may have changed. */
  onChange = (): void => undefined;
  readonly #tallies = new Map<string, Tally>();
  /** Services whose last instance was lost and then cleaned up, with when each is taken to be retired. */
  readonly #vanished = new Map<string, number>();
  readonly #policies = new Map<string, ServicePolicy>();
  #graph: DependencyGraph | undefined;
  #states: Map<string, DependencyState> | undefined;
  #changeAt = Infinity;

  constructor(private readonly now: () => number) {}

  readonly policies = {
    move: (key: string, previous: ServicePolicy | undefined, current: ServicePolicy | undefined): void => {
      if (current) this.#policies.set(key, current);
      else this.#policies.delete(key);
      if (previous?.metadata.generation !== current?.metadata.generation) this.#redraw();
    },
    clear: (): void => {
      this.#policies.clear();
      this.#redraw();
    },
  };

  /** By `serviceKey`, for each service that has dependencies. */
  get states(): ReadonlyMap<string, DependencyState> {
    if (this.now() >= this.#changeAt) this.#retire();
    if (this.#states) return this.#states;
    const states = (this.#states = new Map<string, DependencyState>());
    for (const [key, dependencies] of this.#drawn().services) {
      let [down, backAt]: [string | undefined, number] = [undefined, -Infinity];
      for (const other of dependencies) {
        const deeper = states.get(other);
        down ??= deeper?.down ?? (this.#isDown(other) ? other : undefined);
        backAt = Math.max(backAt, deeper?.backAt ?? backAt, this.#tallies.get(other)?.backAt ?? backAt);
      }
      if (dependencies.length > 0) states.set(key, { down, backAt });
    }
    return states;
  }

  /** When `states` may change though no record does. */
  get changeAt(): number {
    return this.#changeAt;
  }

  readonly of: FindDependencies = ({ namespace, service }) =>
    this.#policies.size === 0 ? undefined : this.states.get(serviceKey(namespace, service));

  move(_key: string, previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    const event = current ?? previous;
    if (!event || event.service === '' || previous?.routable === current?.routable) return;
    const key = serviceKey(event.namespace, event.service);
    const tally = this.#tallies.get(key) ?? { instances: 0, routable: 0, backAt: -Infinity };
    const wasDown = this.#isDown(key, tally);
    this.#vanished.delete(key);
    tally.instances += Number(!previous) - Number(!current);
    tally.routable += Number(current?.routable ?? false) - Number(previous?.routable ?? false);
    if (tally.instances === 0) this.#tallies.delete(key);
    else if (!previous) this.#tallies.set(key, tally);
    const isDown = this.#isDown(key, tally);
    const isFirst = tally.instances === 1 && !previous;
    if (isDown === wasDown && !isFirst) return;
    // An event that is read at the start may be much later than the recovery.
    const readySince = previous ? undefined : findCondition(event.conditions, 'Ready')?.since;
    if (current?.routable) tally.backAt = Date.parse(readySince ?? current.time);
    if (this.#drawn().services.has(key)) this.#invalidate();
  }

  /** Takes the event of a workload's removal, after `move`. */
  takeRemoval(event: HealthEvent): void {
    const key = serviceKey(event.namespace, event.service);
    if (this.#tallies.has(key)) return;
    // Without a ServicePolicy nobody asks for `states`.
    if (this.now() >= this.#changeAt) this.#retire();
    const retiredAt = Date.parse(event.time) + VANISHED_MS;
    if (lossIn(event)) this.#vanished.set(key, retiredAt);
    else if (!this.#vanished.delete(key)) return;
    this.#changeAt = Math.min(this.#changeAt, retiredAt);
    if (this.#drawn().services.has(key)) this.#invalidate();
  }

  clear(): void {
    this.#tallies.clear();
    this.#vanished.clear();
    this.#invalidate();
  }

  #isDown(key: string, tally = this.#tallies.get(key)): boolean {
    const { instances = 0, routable = 0 } = tally ?? {};
    return routable < this.#drawn().needed(key, this.#vanished.has(key) ? 1 : instances);
  }

  #retire(): void {
    this.#states = undefined;
    this.#changeAt = Infinity;
    for (const [key, retiredAt] of this.#vanished) {
      if (this.now() >= retiredAt) this.#vanished.delete(key);
      else this.#changeAt = Math.min(this.#changeAt, retiredAt);
    }
  }

  #drawn(): DependencyGraph {
    return (this.#graph ??= new DependencyGraph(this.#policies.values()));
  }

  #redraw(): void {
    this.#graph = undefined;
    this.#invalidate();
  }

  #invalidate(): void {
    this.#states = undefined;
    this.onChange();
  }
}
