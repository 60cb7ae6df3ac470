import { allKinds, type Kind } from '@muster/contracts';
import { isMap, MusterError } from '@muster/contracts/core';
import { fields, orBlank } from '@muster/domain/manifests';
import { MOST_BULK_ITEMS, type BulkAnswer } from '@muster/sdk/client/types';
import pLimit from 'p-limit';
import * as z from 'zod';
import { requireAccess } from '../http/access.ts';
import { problemOf } from '../http/problems.ts';
import { route, type Request, type Route } from '../http/route.ts';
import { validate } from '../http/validation.ts';
import type { ResourceView } from '../views/resources.ts';
import { deleteQuery, OUTCOME_HEADER, writeQuery } from './resources.ts';

/** More would be faster, but would hold up the events that pass through the same services. */
const IN_FLIGHT = 128;
/** Each of them changes the health of many workloads. */
const MAINTENANCES_IN_FLIGHT = 64;

type Item = Readonly<{ kind: string; metadata: { namespace: string; name: string; resourceVersion?: unknown } }>;

const itemSchemaOf = (kinds: readonly Kind[]): z.ZodType<Item> =>
  z.looseObject({
    kind: z.enum(kinds.map(({ name }) => name)),
    metadata: z.looseObject({ namespace: orBlank(fields.namespace.default('default')), name: fields.name }),
  });

const body = z.object({
  items: z
    .array(z.unknown())
    .max(MOST_BULK_ITEMS)
    .describe('Manifests, each with its kind and metadata.name. A resourceVersion binds only a resource that exists.'),
});

/** Starts the writes in order. A refusal concerns only its item, but once Muster is unavailable no more are started. */
function answerEach(items: readonly unknown[], write: (item: unknown) => Promise<BulkAnswer>): Promise<BulkAnswer[]> {
  let outage: BulkAnswer | undefined;
  const hasMaintenance = items.some((item) => isMap(item) && item.kind === 'Maintenance');
  return pLimit(hasMaintenance ? MAINTENANCES_IN_FLIGHT : IN_FLIGHT).map(items, async (item) => {
    try {
      return outage ?? (await write(item));
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      const answer = { problem: problemOf(error) };
      if (error.code === 'unavailable') outage = answer;
      return answer;
    }
  });
}

/** Each item goes through its own route among `routes`, so it has the rights, errors and audit entry of a lone write. */
export function bulkRoutes(views: readonly ResourceView[], routes: readonly Route[]): Route[] {
  const routesById = new Map(routes.map((each) => [each.id, each]));
  const viewsByKind = new Map(views.map((view) => [view.kind.name, view]));

  async function write(
    verb: string,
    schema: z.ZodType<Item>,
    request: Request<unknown, unknown>,
    given: unknown,
  ): Promise<BulkAnswer> {
    const { value: item, error } = validate(schema, given);
    if (error) throw error;
    const [single, view] = [routesById.get(verb + item.kind), viewsByKind.get(item.kind)];
    if (!single || !view) throw new Error(`there is no route to ${verb} a ${item.kind}`);
    const { kind, table } = view;
    const path = { namespace: kind.namespaced ? item.metadata.namespace : '', name: item.metadata.name, check: '' };
    requireAccess(single, request.caller, path.namespace);
    // As with kubectl, an export also fills a fleet that lacks the object.
    const resourceVersion = table.has(kind.key(path.namespace, path.name)) ? item.metadata.resourceVersion : undefined;
    const manifest = { ...item, metadata: { ...item.metadata, resourceVersion } };
    const answer: unknown = await single.handle({ ...request, path, body: manifest });
    return { outcome: String(isMap(answer) && isMap(answer.headers) && answer.headers[OUTCOME_HEADER]) };
  }

  const bulk = <Query>(
    id: string,
    verb: string,
    kinds: readonly Kind[],
    query: z.ZodType<Query>,
    summary: string,
  ): Route => {
    const schema = itemSchemaOf(kinds);
    return route('POST', `/v1/${id}`, {
      id: `${id}Resources`,
      summary,
      gives: { 200: { when: "What came of each, in the items' order", list: 'BulkAnswer' } },
      reach: 'filtered',
      query,
      body,
      handle: async (request) => ({
        items: await answerEach(request.body.items, (item) => write(verb, schema, request, item)),
      }),
    });
  };
  const appliable = allKinds.filter((kind) => kind.appliable);
  return [
    bulk('apply', 'put', appliable, writeQuery, 'Create or replace many resources, each as by its own PUT'),
    bulk(
      'delete',
      'delete',
      allKinds,
      deleteQuery.omit({ resourceVersion: true }),
      'Delete many resources, each as by its own DELETE',
    ),
  ];
}
