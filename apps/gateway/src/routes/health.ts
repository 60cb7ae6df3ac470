import { healthSubject } from '@muster/contracts';
import { filterQuery, matches, seenBy } from '../filters.ts';
import { listOrWatch, route, watchFlag, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import type { TotalsView } from '../views/totals.ts';
import type { WorkloadView } from '../views/workloads.ts';

export const healthRoutes = (health: HealthView, totals: TotalsView, workloads: WorkloadView): Route[] => [
  route('GET', '/v1/health', {
    id: 'listHealth',
    mayBeStale: true,
    summary: "Each workload's latest health event",
    gives: { 200: { list: 'HealthEvent' } },
    reach: 'filtered',
    query: filterQuery,
    handle: async ({ caller, query }) => ({ items: await health.list(seenBy(caller, query)).inSlices() }),
  }),
  route('GET', '/v1/states', {
    id: 'countStates',
    mayBeStale: true,
    summary: 'How many workloads have each state',
    gives: { 200: { one: 'StateCounts' } },
    reach: 'filtered',
    query: filterQuery.pick({ namespace: true }),
    handle: ({ caller, query }) => {
      const filter = seenBy(caller, query);
      return { body: { states: health.states.within((namespace) => matches(filter, { namespace, labels: {} })) } };
    },
  }),
  route('GET', '/v1/services', {
    id: 'listServices',
    mayBeStale: true,
    summary: "Each service's totals by state",
    gives: { 200: listOrWatch('ServiceHealth') },
    reach: 'filtered',
    query: filterQuery.pick({ namespace: true, service: true }).extend({ watch: watchFlag }),
    handle: ({ caller, query }) => {
      const filter = seenBy(caller, query);
      if (!query.watch) return { items: totals.list(filter) };
      return { events: (stream) => totals.feed.serveList(stream, filter, () => totals.list(filter)) };
    },
  }),
  route('GET', '/v1/namespaces/{namespace}/workloads/{name}/history', {
    id: 'listHistory',
    mayBeStale: true,
    summary: "A workload's last 256 events, oldest first",
    gives: { 200: { list: 'HealthEvent' } },
    handle: async ({ path: { namespace, name } }) => {
      const { events } = await health.read([healthSubject(namespace, '*', name)]);
      // Only a workload that exists can have an empty history; for any other name this throws.
      if (events.length === 0) workloads.get(namespace, name);
      return { items: events.map(({ event }) => event) };
    },
  }),
];
