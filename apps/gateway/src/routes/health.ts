import { healthSubject } from '@muster/contracts';
import { filterQuery } from '../filters.ts';
import { noQuery, route, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import type { WorkloadView } from '../views/workloads.ts';

export const healthRoutes = (health: HealthView, workloads: WorkloadView): Route[] => [
  route({
    method: 'GET',
    path: '/v1/health',
    query: filterQuery,
    handle: ({ query }) => ({ items: health.list(query) }),
  }),
  route({
    method: 'GET',
    path: '/v1/services',
    query: filterQuery.pick({ namespace: true, service: true }),
    handle: ({ query }) => ({ items: health.totals(query) }),
  }),
  route({
    method: 'GET',
    path: '/v1/namespaces/{namespace}/workloads/{name}/history',
    query: noQuery,
    handle: async ({ path: { namespace, name } }) => {
      const { events } = await health.read([healthSubject(namespace, '*', name)]);
      // Only a workload that exists can have an empty history; for any other name this throws.
      if (events.length === 0) workloads.get(namespace, name);
      return { items: events.map(({ event }) => event) };
    },
  }),
];
