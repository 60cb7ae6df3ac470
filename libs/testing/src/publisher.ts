import { HealthEvent, healthEvents } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { Store } from '@muster/platform/store';
import { vi } from 'vitest';
import { testContext } from './context.ts';

type Publish = (...instance: Parameters<typeof instanceEvent>) => Promise<unknown>;

/** The event of a healthy instance in the default mesh, unless `fields` say otherwise. */
export const instanceEvent = (service: string, workload: string, fields: Partial<HealthEvent> = {}): HealthEvent =>
  HealthEvent.create({
    ...{ namespace: 'default', service, workload, mesh: 'muster-system/default', address: '127.0.0.1' },
    ...{ ports: { http: 8080 }, state: 'healthy', routable: true, weight: 1, ...fields },
  });

/** Stands in for health-aggregation: returns a function that stores an instance's event. */
export async function startPublisher(nats: Readonly<{ url: string }>): Promise<Publish> {
  const store = new Store(Bus.forService(testContext('publisher'), { natsUrl: nats.url }));
  const table = store.table(healthEvents);
  store.start();
  await vi.waitUntil(() => store.synced, { timeout: MINUTE, interval: 5 });
  return (...instance) => {
    const event = instanceEvent(...instance);
    return table.update(healthEvents.keyOf(event), () => event);
  };
}
