import type { HealthEvent, ServicePolicy } from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import type { DependencyState, FindDependencies } from '@muster/domain/remediation';
import { serviceKey } from './causes.ts';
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
  readonly #policies = new Map<string, ServicePolicy>();
  #graph: DependencyGraph | undefined;
  #states: Map<string, DependencyState> | undefined;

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

  readonly of: FindDependencies = ({ namespace, service }) =>
    this.#policies.size === 0 ? undefined : this.states.get(serviceKey(namespace, service));

  move(_key: string, previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    const event = current ?? previous;
    if (!event || event.service === '' || previous?.routable === current?.routable) return;
    const key = serviceKey(event.namespace, event.service);
    const tally = this.#tallies.get(key) ?? { instances: 0, routable: 0, backAt: -Infinity };
    const wasDown = this.#isDown(key, tally);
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

  clear(): void {
    this.#tallies.clear();
    this.#invalidate();
  }

  #isDown(key: string, tally = this.#tallies.get(key)): boolean {
    const { instances = 0, routable = 0 } = tally ?? {};
    return routable < this.#drawn().needed(key, instances);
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
