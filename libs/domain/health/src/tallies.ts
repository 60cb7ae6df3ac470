import { namesIn, serviceSubject, type HealthEvent, type ServiceHealth } from '@muster/contracts';
import { formatTime, isSame } from '@muster/contracts/core';
import { STATES } from '@muster/domain/model';
import { TrafficCount, trafficRoleOf } from '@muster/domain/traffic';

class Tally {
  total = 0;
  routable = 0;
  readonly traffic = new TrafficCount();
  readonly states = Object.fromEntries(STATES.filter((state) => state !== 'removed').map((state) => [state, 0]));
  /** How many instances write the service's name in each way. */
  readonly spellings = new Map<string, number>();

  add({ state, routable }: HealthEvent, amount: 1 | -1): void {
    this.total += amount;
    this.routable += routable ? amount : 0;
    this.states[state] = (this.states[state] ?? 0) + amount;
  }
}

/** Counts workloads by state, in the fleet and in each service. A service goes by the subject of its totals. */
export class Tallies {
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
    const alike = (tally.spellings.get(event.service) ?? 0) + amount;
    if (alike > 0) tally.spellings.set(event.service, alike);
    else tally.spellings.delete(event.service);
    tally.traffic.roles[trafficRoleOf(event)] += amount;
    if (tally.total > 0) this.#services.set(key, tally);
    else this.#services.delete(key);
  }
}

/** It is `before` itself if nothing has changed. */
export function nextTotals(
  key: string,
  { total, routable, states, spellings, traffic: { serving, failingOpen } }: Tally,
  before: ServiceHealth | undefined,
  now: number,
): ServiceHealth | undefined {
  const { namespace, name } = namesIn(key);
  const [service = before?.service ?? name] = [...spellings.keys()].sort();
  const counts = { service, total, routable, serving, failingOpen, states: { ...states } };
  if (before ? isSame({ ...before, ...counts }, before) : total === 0) return before;
  const revision = (before?.revision ?? 0) + 1;
  return { namespace, revision, time: formatTime(now), ...counts };
}
