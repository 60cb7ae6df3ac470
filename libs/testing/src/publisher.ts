import { HealthEvent, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { openStream } from '@muster/platform/store';
import { testContext } from './context.ts';
import { storeEvents } from './journal.ts';

type Publish = (...instance: Parameters<typeof instanceEvent>) => Promise<unknown>;

/** The event of a healthy instance in the default mesh, unless `fields` say otherwise. */
export const instanceEvent = (service: string, workload: string, fields: Partial<HealthEvent> = {}): HealthEvent =>
  HealthEvent.create({
    ...{ namespace: 'default', service, workload, mesh: 'muster-system/default', address: '127.0.0.1' },
    ...{ ports: { http: 8080 }, state: 'healthy', routable: true, weight: 1, ...fields },
  });

/** Stands in for health-aggregation: returns a function that stores an instance's event. */
export async function startPublisher(nats: Readonly<{ url: string }>): Promise<Publish> {
  const context = testContext('publisher');
  const bus = Bus.forService(context, { natsUrl: nats.url });
  await storeEvents(bus, []);
  await openStream(bus, streams.resources);
  return (...instance) => storeEvents(bus, [instanceEvent(...instance)]);
}
