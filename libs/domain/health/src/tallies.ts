import type { Follower } from '@muster/bus';
import { serviceSubject, type HealthEvent } from '@muster/contracts';
import { STATES } from '@muster/model';

export class Tally {
  total = 0;
  routable = 0;
  readonly states = Object.fromEntries(STATES.filter((state) => state !== 'removed').map((state) => [state, 0]));

  add({ state, routable }: HealthEvent, amount: 1 | -1): void {
    this.total += amount;
    this.routable += routable ? amount : 0;
    this.states[state] = (this.states[state] ?? 0) + amount;
  }
}

/** Counts workloads by state, in the fleet and in each service. A service goes by the subject of its totals. */
export class Tallies implements Follower<HealthEvent> {
  fleet = new Tally();
  readonly #services = new Map<string, Tally>();

  keys(): Iterable<string> {
    return this.#services.keys();
  }

  of(service: string): Tally {
    return this.#services.get(service) ?? new Tally();
  }

  move(_key: string, previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    if (current) this.#count(current, 1);
    if (previous) this.#count(previous, -1);
  }

  clear(): void {
    this.fleet = new Tally();
    this.#services.clear();
  }

  #count(event: HealthEvent, amount: 1 | -1): void {
    this.fleet.add(event, amount);
    if (event.service === '') return;
    const key = serviceSubject(event.namespace, event.service);
    const tally = this.of(key);
    tally.add(event, amount);
    if (tally.total > 0) this.#services.set(key, tally);
    else this.#services.delete(key);
  }
}
