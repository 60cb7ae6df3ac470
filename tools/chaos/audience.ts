import { HealthEvent, kinds } from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import { isRoutableState } from '@muster/domain/model';
import type { Client, WatchedEvent } from '@muster/sdk/client';
import type { Delivery } from '@muster/sdk/client/types';
import { FLEET_NAMESPACE } from './history.ts';
import type { Services } from './services.ts';
import type { Stage } from './stage.ts';
import { compare, type States } from './states.ts';
import { keepRunning } from './until.ts';

/** The services that have a durable subscription. */
const SUBSCRIBED = ['hosts', 'rack-0'];

/** Those who follow the fleet: a watch on each gateway, and durable subscriptions with a worker on each. */
export class Audience {
  readonly #views = new Map<string, Map<string, string>>();
  readonly #clients: (readonly [string, Client])[];
  /** When each durable subscription was made, which tells it from one that was lost with the store. */
  readonly #created = new Map<string, string>();
  /** The service of each workload that has been seen. */
  readonly #services = new Map<string, string>();

  constructor(
    private readonly stage: Stage,
    services: Services,
  ) {
    this.#clients = services.clients(5 * SECOND).map((client, index) => [`gateway-${index + 1}`, client]);
    for (const [name, client] of this.#clients) {
      keepRunning(stage, () => this.#watch(`watch of ${name}`, client));
      for (const service of SUBSCRIBED) keepRunning(stage, () => this.#work(service, client));
      keepRunning(stage, () => this.#watchRepairs(client));
    }
  }

  /** Whether some subscriber has the workload in this state. */
  sees(workload: string, state: string): boolean {
    return [...this.#views.values()].some((view) => view.get(workload) === state);
  }

  /** Where any view departs from the truth. The lists come last, since asking for them slows the recovery that is timed. */
  async differences(truth: States): Promise<string[]> {
    const followed = [...this.#views].flatMap(([name, view]) => {
      const isFollowed = ([workload]: [string, string]): boolean =>
        !SUBSCRIBED.includes(name) || this.#services.get(workload) === name;
      return compare(name, view, new Map([...truth].filter(isFollowed)));
    });
    if (followed.length > 0) return followed;
    const asked = this.#clients.map(([name, client]) =>
      this.#ask(name, client, truth).catch((error: unknown) => [`${name}: ${messageOf(error)}`]),
    );
    return (await Promise.all(asked)).flat();
  }

  async #ask(name: string, client: Client, truth: States): Promise<string[]> {
    const filter = { namespace: FLEET_NAMESPACE };
    const [events, totals, repairs] = await Promise.all([
      client.health(filter),
      client.services(filter),
      client.list(kinds.Remediation),
    ]);
    const routable = totals.reduce((sum, service) => sum + service.routable, 0);
    const healthy = [...truth.values()].filter(isRoutableState).length;
    return [
      ...compare(name, new Map(events.map(({ workload, state }) => [workload, state])), truth),
      ...(routable === healthy ? [] : [`${name} counts ${routable} routable, of ${healthy}`]),
      ...repairs
        .filter(({ status }) => !status.outcome)
        .map(({ metadata }) => `${name} has ${metadata.name} under way`),
    ];
  }

  async #watch(subscriber: string, client: Client): Promise<void> {
    this.#reset(subscriber);
    for await (const signal of client.watch({}, { signal: this.stage.scope.signal })) {
      if (signal.type === 'reset') this.#reset(subscriber);
      if (signal.type === 'synced') this.stage.note({ type: 'synced', subscriber });
      if (signal.type === 'reconnected') this.stage.note({ type: 'reconnected', subscriber });
      if (signal.type === 'changed') this.#take(subscriber, signal.item);
    }
  }

  async #work(service: string, { subscriptions }: Client): Promise<void> {
    const info = await subscriptions.ensure({ namespace: FLEET_NAMESPACE, name: service }, { service, ackWait: '3s' });
    if (info.created !== this.#created.get(service)) {
      this.#reset(service);
      this.stage.note({ type: 'synced', subscriber: service, service });
    }
    this.#created.set(service, info.created);
    // A receipt ends with the number of its batch.
    const take = ({ event, attempt, receipt }: Delivery): void =>
      this.#take(service, event, attempt === 1 ? receipt.split('-').at(-1) : undefined);
    await subscriptions.work(info, take, { signal: this.stage.scope.signal });
  }

  async #watchRepairs(client: Client): Promise<void> {
    for await (const signal of client.watchObjects(kinds.Remediation, {}, { signal: this.stage.scope.signal })) {
      if (signal.type !== 'changed') continue;
      const { metadata, spec, status } = signal.item;
      this.stage.note({
        ...{ type: 'repair', uid: String(metadata.uid), policy: String(spec.policy) },
        started: Date.parse(String(metadata.creationTimestamp)),
        ended: Date.parse(String(status.ended)) || null,
      });
    }
  }

  #reset(subscriber: string): void {
    this.stage.note({ type: 'reset', subscriber });
    this.#views.set(subscriber, new Map());
  }

  #take(subscriber: string, seen: WatchedEvent, batch?: string): void {
    const { namespace, service, workload, state, gap = false } = seen;
    const isDurable = SUBSCRIBED.includes(subscriber);
    this.stage.note({ type: 'event', subscriber, isDurable, gap, event: HealthEvent.create(seen), batch });
    this.#services.set(workload, service);
    if (namespace === FLEET_NAMESPACE) this.#views.get(subscriber)?.set(workload, state);
  }
}
