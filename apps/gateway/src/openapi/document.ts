import { STATUS_CODES } from 'node:http';
import swagger from '@fastify/swagger';
import fastify, { type FastifySchema } from 'fastify';
import { jsonSchemaTransform, validatorCompiler } from 'fastify-type-provider-zod';
import * as z from 'zod';
import { version } from '../../../../package.json';
import { leastRoleOf } from '../http/access.ts';
import { pathParameters, urlOf, type Gives, type Operation } from '../http/route.ts';
import { answers, type AnswerName } from './answers.ts';

const SCHEMAS = '#/components/schemas/';

const mapValues = <T, U>(record: Readonly<Record<string, T>>, map: (value: T, key: string) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

const refTo = (name: AnswerName): { $ref: string } => ({ $ref: SCHEMAS + name });

/** The answers and the named schemas that they use. As input, which leaves them open to the fields of later releases. */
function components(): Record<string, object> {
  const { $defs } = z.object(answers).toJSONSchema({ io: 'input' });
  return JSON.parse(JSON.stringify($defs).replaceAll('"#/$defs/', `"${SCHEMAS}`)) as Record<string, object>;
}

/** OpenAPI 3.1 has no words for the events of a stream. */
function streamOf(events: NonNullable<Gives['events']>): object {
  const list = Object.entries(events).map(([event, data]) => `${event} (${data})`);
  const description = `Server-sent events, each with JSON as its data: ${list.join(', ')}.`;
  return { schema: { type: 'string', description }, 'x-events': mapValues(events, refTo) };
}

function responseOf({ when, one, list, events, file, headers }: Gives, status: string, mayBeStale = false): object {
  const items = list && { type: 'array', items: refTo(list) };
  const stale = mayBeStale ? { type: 'array', items: refTo('Staleness') } : undefined;
  const json = items ? { type: 'object', required: ['items'], properties: { items, stale } } : one && refTo(one);
  const content = {
    ...(json && { 'application/json': { schema: json } }),
    ...(events && { 'text/event-stream': streamOf(events) }),
    ...(file !== undefined && { [file]: {} }),
  };
  return {
    description: when ?? STATUS_CODES[status],
    headers: headers && mapValues(headers, (description) => ({ description, schema: { type: 'string' } })),
    content: Object.keys(content).length > 0 ? content : undefined,
  };
}

function schemaOf(operation: Operation): FastifySchema {
  const { id, summary, path, query, body, takes = body, headers = {} } = operation;
  const isPublic = operation.reach === 'public';
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name as keyof typeof pathParameters.shape);
  return {
    operationId: id,
    summary,
    description: isPublic ? 'Needs no token.' : `Needs at least the role ${leastRoleOf(operation)}.`,
    security: isPublic ? [] : undefined,
    params: z.object(Object.fromEntries(inPath.map((name) => [name, pathParameters.shape[name]]))),
    querystring: query ?? z.object({}),
    headers: z.object(mapValues(headers, (meaning) => z.string().describe(meaning))).partial(),
    ...(takes && { body: takes }),
  };
}

interface Generated {
  readonly parameters?: { readonly in: string }[];
  readonly requestBody?: { required: boolean };
  responses: object;
}

/** Adds what the generator cannot say: that a body may be left out, a shared response, and a stream's events. */
function complete(generated: Generated, { body, gives, mayBeStale }: Operation): void {
  if (generated.requestBody && body?.safeParse({}).success) generated.requestBody.required = false;
  generated.responses = {
    ...mapValues(gives, (each, status) => responseOf(each, status, mayBeStale)),
    default: { $ref: '#/components/responses/Problem' },
  };
  // Generated clients take their arguments in this order.
  generated.parameters?.sort((a, b) => Number(b.in === 'path') - Number(a.in === 'path'));
}

/** It is made on a Fastify that never listens, so a gateway that is not asked for it loads none of this. */
export async function openApiDocument(operations: readonly Operation[]): Promise<object> {
  const app = fastify().setValidatorCompiler(validatorCompiler);
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    stripBasePath: false,
    convertConstToEnum: false,
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'Muster',
        version,
        description: 'What exists in a fleet, whether it is healthy, and what is done when it fails.',
        license: { name: 'Apache 2.0', identifier: 'Apache-2.0' },
      },
      // Relative to the document, so that it holds behind a proxy that adds a prefix.
      servers: [{ url: '.' }],
      security: [{ token: [] }, {}],
      components: {
        responses: {
          Problem: { description: 'An error', content: { 'application/problem+json': { schema: refTo('Problem') } } },
        },
        securitySchemes: {
          token: {
            type: 'http',
            scheme: 'bearer',
            description: 'From "muster token create", if there are credentials.',
          },
        },
      },
    },
  });
  for (const each of operations)
    app.route({ method: each.method, url: urlOf(each), schema: schemaOf(each), handler: () => '' });
  await app.ready();
  const document = app.swagger() as { paths: Record<string, Record<string, unknown>>; components: object };
  for (const each of operations) complete(document.paths[each.path]?.[each.method.toLowerCase()] as Generated, each);
  return { ...document, components: { ...document.components, schemas: components() } };
}
