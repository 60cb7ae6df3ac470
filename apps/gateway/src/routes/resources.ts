import { kinds, type Resource, type WriteResult } from '@muster/contracts';
import { requireNamespace } from '@muster/domain/model';
import type { Bus } from '@muster/platform/nats';
import { applyResource, deleteResource } from '@muster/platform/store';
import * as z from 'zod';
import { describeWrite } from '../audit/changes.ts';
import { filterQuery, seenBy, type Filter } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { ValidationError } from '../http/problems.ts';
import { flag, listOrWatch, route, watchFlag, type Answer, type Route } from '../http/route.ts';
import { KINDS_WITH_HEALTH } from '../explain/staleness.ts';
import type { KindName } from '../openapi/answers.ts';
import type { Entry, ResourceView } from '../views/resources.ts';
import { WorkloadView } from '../views/workloads.ts';
import { bodySchemaOf, readManifest } from './manifest.ts';
import { requireRightToWrite } from './rights.ts';
import { writerQuery } from './writers.ts';

const workloadsQuery = filterQuery.extend({ watch: watchFlag });
const listQuery = workloadsQuery.pick({ namespace: true, labelSelector: true, watch: true });
export const writeQuery = writerQuery.extend({
  dryRun: flag.describe('Check the write and show its result, but store nothing.'),
});
export const deleteQuery = writeQuery.extend({
  force: flag.describe('Delete a WorkloadGroup that has workloads, or a Mesh that has members.'),
  resourceVersion: z.string().min(1).max(256).optional().describe('Delete it only if it still has this version.'),
});

export const OUTCOME_HEADER = 'Muster-Outcome';
const WRITE_HEADERS = {
  [OUTCOME_HEADER]: 'created, configured, unchanged or deleted.',
  Warning: 'A warning about the manifest, if there is one.',
};

/** All the routes of one kind. */
export function resourceRoutes(bus: Bus, view: ResourceView): Route[] {
  const { kind } = view;
  const one = kind.name as KindName;
  const everywhere = `/v1/${kind.plural}`;
  const home = kind.namespaced ? `/v1/namespaces/{namespace}/${kind.plural}` : everywhere;
  const path = `${home}/{name}`;

  // A Webhook makes the control plane send requests to wherever it says.
  const role = kind.name === kinds.Webhook.name ? 'admin' : 'operator';

  const get = route('GET', path, {
    reach: 'filtered',
    id: `get${one}`,
    mayBeStale: KINDS_WITH_HEALTH.includes(one),
    summary: `One ${one}`,
    gives: { 200: { one } },
    handle: ({ caller, path: { namespace, name } }) => {
      requireNamespace(namespace || name, caller);
      return { body: view.present(view.get(namespace, name)) };
    },
  });
  const put = route('PUT', path, {
    id: `put${one}`,
    summary: `Create or replace one ${one}`,
    gives: { 200: { one, headers: WRITE_HEADERS }, 201: { one, headers: WRITE_HEADERS } },
    takes: bodySchemaOf(kind),
    role,
    query: writeQuery,
    handle: async (request) => {
      const { resource, resourceVersion, warnings } = readManifest(kind, request.path, request.body);
      requireRightToWrite(kind, resource, request.caller);
      const before = view.table.get(kind.keyOf(resource));
      const result = await applyResource(bus, kind, resource, { ...request.query, resourceVersion });
      if (!request.query.dryRun)
        request.note(describeWrite(kind, result.outcome, before, kind.codec.decode(result.resource)));
      return written(view, result, warnings);
    },
  });
  const remove = route('DELETE', path, {
    id: `delete${one}`,
    summary: `Delete one ${one}`,
    gives: { 200: { one, headers: WRITE_HEADERS } },
    role,
    query: deleteQuery,
    handle: async ({ path: name, query, note }) => {
      note(`deleted ${kind.name} ${name.name}`);
      return written(view, await deleteResource(bus, kind, name, query));
    },
  });
  const lists = [...new Set([everywhere, home])].map((listPath) => listRoute(view, listPath));
  return [...lists, get, ...(kind.appliable ? [put] : []), remove];
}

function listRoute(view: ResourceView, path: string): Route {
  const query: z.ZodType<Filter & { watch: boolean }> = view instanceof WorkloadView ? workloadsQuery : listQuery;
  const { name, plural, namespaced } = view.kind;
  const one = name as KindName;
  const many = name.slice(0, -1) + plural.slice(name.length - 1);
  const isWide = namespaced && !path.includes('{namespace}');
  return route('GET', path, {
    id: `list${many}${isWide ? 'InAllNamespaces' : ''}`,
    summary: `Each ${one}${isWide ? ', in all namespaces' : ''}`,
    gives: { 200: listOrWatch(one) },
    mayBeStale: KINDS_WITH_HEALTH.includes(one),
    reach: 'filtered',
    query,
    handle: async (request) => {
      const filter = seenBy(request.caller, within(request.path.namespace, request.query));
      const present = (entries: readonly Entry<Resource>[]): Iterable<object> =>
        lazily(entries, (entry) => view.present(entry));
      return request.query.watch
        ? { events: (stream) => view.feed.serveList(stream, filter, () => present(view.list(filter).now())) }
        : { items: present(await view.list(filter).inSlices()) };
    },
  });
}

function within(namespace: string, filter: Filter): Filter {
  if (namespace === '') return filter;
  if ((filter.namespace ?? namespace) === namespace) return { ...filter, namespace };
  throw new ValidationError([{ field: 'namespace', message: 'does not agree with the path; leave it out' }]);
}

/** Answers only once this gateway's own view shows the write. */
async function written(
  view: ResourceView,
  { outcome, resource, position }: WriteResult,
  warnings: string[] = [],
): Promise<Answer> {
  const { watch } = view.table;
  await watch.reach(position);
  // The table's own version may already be that of a later write.
  const version = position === 0 ? undefined : `${watch.epoch}-${position}`;
  return {
    status: outcome === 'created' ? 201 : 200,
    headers: { [OUTCOME_HEADER]: outcome, ...(warnings.length > 0 && { Warning: warnings }) },
    // A bulk write does not ask for it.
    get body() {
      return view.present(view.entryOf(view.kind.codec.decode(resource), version));
    },
  };
}
