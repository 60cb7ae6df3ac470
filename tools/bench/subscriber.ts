import { HealthEvent, streams } from '@muster/contracts';
import type { Lifetime } from '@muster/runtime';
import { jetstream } from '@nats-io/jetstream';
import { connect, type ConnectionOptions } from '@nats-io/transport-node';

/** A plain JetStream client that decodes every health event. An operation counts once it has seen it. */
export class Subscriber {
  /** The latest event of each workload. */
  readonly events = new Map<string, HealthEvent>();
  readonly #waiters = new Map<string, { state: string; resolve: () => void }>();

  static async start(lifetime: Lifetime, natsUrl: string, login?: ConnectionOptions): Promise<Subscriber> {
    const subscriber = new Subscriber();
    const connection = await connect({ servers: natsUrl.split(','), ...login });
    const consumer = await jetstream(connection).consumers.get(streams.health.name, {
      filter_subjects: 'muster.v1.health.>',
    });
    const messages = await consumer.consume({
      max_messages: 2000,
      callback: ({ data }) => subscriber.#take(HealthEvent.decode(data)),
    });
    lifetime.defer(async () => {
      messages.stop();
      await connection.close();
    });
    return subscriber;
  }

  /** One wait for each workload at a time. */
  sees(workload: string, state: string): Promise<void> {
    if (this.events.get(workload)?.state === state) return Promise.resolve();
    return new Promise((resolve) => this.#waiters.set(workload, { state, resolve }));
  }

  #take(event: HealthEvent): void {
    this.events.set(event.workload, event);
    const waiter = this.#waiters.get(event.workload);
    if (waiter?.state !== event.state) return;
    this.#waiters.delete(event.workload);
    waiter.resolve();
  }
}
