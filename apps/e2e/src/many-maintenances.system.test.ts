import pLimit from 'p-limit';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';

/** Trying each on every workload would outlast the leader's lease. */
const COUNT = 2000;

it('takes the lead among thousands of workloads and maintenances, and goes on judging health', async () => {
  const services = ['registration', 'health-aggregation', 'gateway'];
  const fleet = await startFleet({ services, processes: ['health-aggregation'] });
  const names = Array.from({ length: COUNT }, (_, index) => `w-${index}`);
  const putAll = (plural, specOf) =>
    pLimit(32).map(names, async (name) => {
      const { status } = await send(fleet, `PUT /v1/namespaces/default/${plural}/${name}`, { spec: specOf(name) });
      expect(status).toBe(201);
    });
  await putAll('workloads', () => ({ service: 'web', address: '127.0.0.1' }));
  await putAll('maintenances', (name) => ({ workloads: [name] }));

  await fleet.service('health-aggregation').restart({ ready: false });
  const shop = workloadsIn(fleet, 'default');
  await shop.add('after');
  expect(await shop.stateOf(names.at(-1))).toBe('maintenance');
});
