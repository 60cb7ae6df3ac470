import { namesIn, serviceSubject, type HealthEvent, type ServiceHealth } from '@muster/contracts';
import { formatTime, isSame } from '@muster/contracts/core';
import { STATES } from '@muster/domain/model';
import { TrafficCount, trafficRoleOf } from '@muster/domain/traffic';

class Tally {
  /** Whether it has changed since it was last taken. */
  isNews = false;
  total = 0;
  routable = 0;
  readonly traffic = new TrafficCount();
  readonly states = Object.fromEntries(STATES.filter((state) => state !== 'removed').map((state) => [state, 0]));
  /** How many instances write the service's name in each way. */
  readonly spellings = new Map<string, number>();

  add(event: HealthEvent, amount: 1 | -1): void {
    this.total += amount;
    this.routable += event.routable ? amount : 0;
    this.states[event.state] = (this.states[event.state] ?? 0) + amount;
    this.traffic.roles[trafficRoleOf(event)] += amount;
  }

  spell({ service }: HealthEvent, amount: 1 | -1): void {
    const alike = (this.spellings.get(service) ?? 0) + amount;
    if (alike > 0) this.spellings.set(service, alike);
    else this.spellings.delete(service);
  }
}

/** Counts workloads by state, in the fleet and in each service. A service goes by the subject of its totals. */
export class Tallies {
  /** Called when a service's tally changes, and then not again until that has been taken. */
  onNews: (service: string) => void = () => undefined;
  fleet = new Tally();
  readonly #services = new Map<string, Tally>();

  keys(): Iterable<string> {
    return this.#services.keys();
  }

  of(service: string): Tally {
    return this.#services.get(service) ?? new Tally();
  }

  take(service: string): Tally {
    const tally = this.of(service);
    tally.isNews = false;
    return tally;
  }

  move(_key: string, previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    if (current) this.fleet.add(current, 1);
    if (previous) this.fleet.add(previous, -1);
    // The key names the service, so both events are of one.
    const { namespace = '', service = '' } = current ?? previous ?? {};
    if (service === '') return;
    const key = serviceSubject(namespace, service);
    let tally = this.#services.get(key);
    if (!tally) this.#services.set(key, (tally = new Tally()));
    if (current) tally.add(current, 1);
    if (previous) tally.add(previous, -1);
    if (!tally.isNews) this.onNews(key);
    tally.isNews = true;
    if (current?.service === previous?.service) return;
    if (current) tally.spell(current, 1);
    if (previous) tally.spell(previous, -1);
    if (tally.total === 0) this.#services.delete(key);
  }

  clear(): void {
    this.fleet = new Tally();
    this.#services.clear();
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
