import { HealthEvent, healthEvents } from '@muster/contracts';
import { Bus, type BusOptions } from '@muster/platform/nats';
import { Emitter, Host, type Scope } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { waitFor } from './benchmark.ts';

/** Follows the store as a service does, and decodes every health event. An operation counts once it has seen it. */
export class Subscriber {
  readonly events = new Emitter<HealthEvent>();
  readonly #waiters = new Map<string, { state: string; resolve: (event: HealthEvent) => void }>();

  static async start(scope: Scope, url: string, secrets?: Partial<BusOptions>): Promise<Subscriber> {
    const subscriber = new Subscriber();
    const host = new Host('error');
    scope.defer(() => host.scope.end());
    const store = new Store(
      new Bus(host.context('subscriber'), { url, identity: { namespace: '', name: 'subscriber' }, ...secrets }),
    );
    store.watch(healthEvents.stream).add({
      prefix: healthEvents.prefix,
      take: ({ data }) => data && subscriber.#take(HealthEvent.decode(data)),
      clear: () => undefined,
    });
    store.start();
    await waitFor('the subscriber to be in step', () => store.synced);
    return subscriber;
  }

  /** One wait for each workload at a time. */
  next(workload: string, state: string): Promise<HealthEvent> {
    return new Promise((resolve) => this.#waiters.set(workload, { state, resolve }));
  }

  #take(event: HealthEvent): void {
    this.events.emit(event);
    const waiter = this.#waiters.get(event.workload);
    if (waiter?.state !== event.state) return;
    this.#waiters.delete(event.workload);
    waiter.resolve(event);
  }
}
