import { isMap } from '@muster/contracts/core';
import type { Staleness } from '@muster/sdk/client/types';
import { route, type Answer, type Route } from '../http/route.ts';
import type { StalenessView } from '../views/staleness.ts';

/** In a resource it goes into the status, which a write ignores, so that what was read can be applied again. */
function marked(answer: Answer, stale: readonly Staleness[]): Answer {
  if ('events' in answer || stale.length === 0) return answer;
  if ('items' in answer) return { ...answer, stale };
  const { body } = answer;
  return {
    ...answer,
    body: isMap(body) && isMap(body.status) ? { ...body, status: { ...body.status, stale } } : { ...body, stale },
  };
}

/** Has each route that shows health or repairs say when they are out of date, and adds one that says only that. */
export function withStaleness(view: StalenessView, routes: readonly Route[]): Route[] {
  const marking = (inner: Route): Route => ({
    ...inner,
    async handle(request) {
      const { caller, path, query } = request;
      const answer = await inner.handle(request);
      const namespace = path.namespace || ((query as { namespace?: string }).namespace ?? '');
      const workload = inner.path.includes('/workloads/{name}') ? path.name : '';
      return answer ? marked(answer, view.of({ caller, namespace, workload })) : undefined;
    },
  });
  const own = route('GET', '/v1/stale', {
    id: 'listStaleness',
    summary: 'What is out of date, and since when',
    gives: { 200: { list: 'Staleness' } },
    reach: 'filtered',
    handle: ({ caller }) => ({ items: view.of({ caller, namespace: '', workload: '' }) }),
  });
  return [...routes.map((each) => (each.mayBeStale ? marking(each) : each)), own];
}
