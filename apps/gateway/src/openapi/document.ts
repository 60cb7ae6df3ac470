import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { version } from '../../../../package.json';
import { leastRoleOf } from '../http/access.ts';
import { pathParameters, type Gives, type Operation } from '../http/route.ts';
import { answers, type AnswerName } from './answers.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const SCHEMAS = '#/components/schemas/';
const PROBLEM = { $ref: '#/components/responses/Problem' };

const mapValues = <T, U>(record: Readonly<Record<string, T>>, map: (value: T, key: string) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

const refTo = (name: AnswerName): Schema => ({ $ref: SCHEMAS + name });

/** As input, since that leaves an object open to the fields of later releases unless its schema is strict. */
const jsonSchemaOf = (schema: z.ZodType): Schema => ({ ...schema.toJSONSchema({ io: 'input' }), $schema: undefined });

/** The answers and all the named schemas that they use. */
function components(): object {
  const { $defs } = jsonSchemaOf(z.object(answers));
  return JSON.parse(JSON.stringify($defs).replaceAll('"#/$defs/', `"${SCHEMAS}`)) as object;
}

function parametersOf({ path, query, headers = {} }: Operation): object[] {
  const inPath = jsonSchemaOf(pathParameters).properties ?? {};
  const { properties = {}, required = [] } = jsonSchemaOf(query);
  const parameter = (place: string, name: string, given: Schema | boolean | undefined): object => {
    const { description, ...schema } = given as Schema;
    return { name, in: place, description, required: place === 'path' || required.includes(name), schema };
  };
  return [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => parameter('path', name, inPath[name])),
    ...Object.entries(properties).map(([name, schema]) => parameter('query', name, schema)),
    ...Object.entries(headers).map(([name, description]) => parameter('header', name, { type: 'string', description })),
  ];
}

function requestBodyOf({ body, takes = body }: Operation): object | undefined {
  if (!takes) return undefined;
  const required = takes !== body || !takes.safeParse({}).success;
  return { required, content: { 'application/json': { schema: jsonSchemaOf(takes) } } };
}

/** OpenAPI 3.1 has no words for the events of a stream. */
function streamOf(events: NonNullable<Gives['events']>): object {
  const list = Object.entries(events).map(([event, data]) => `${event} (${data})`);
  const description = `Server-sent events, each with JSON as its data: ${list.join(', ')}.`;
  return { schema: { type: 'string', description }, 'x-events': mapValues(events, refTo) };
}

function responseOf({ when, one, list, events, file, headers }: Gives, status: string): object {
  const items = list && { type: 'array', items: refTo(list) };
  const json = items ? { type: 'object', required: ['items'], properties: { items } } : one && refTo(one);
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

function operationOf(operation: Operation): object {
  const isPublic = operation.reach === 'public';
  return {
    operationId: operation.id,
    summary: operation.summary,
    description: isPublic ? 'Needs no token.' : `Needs at least the role ${leastRoleOf(operation)}.`,
    security: isPublic ? [] : undefined,
    parameters: parametersOf(operation),
    requestBody: requestBodyOf(operation),
    responses: { ...mapValues(operation.gives, responseOf), default: PROBLEM },
  };
}

export function openApiDocument(operations: readonly Operation[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const each of operations) (paths[each.path] ??= {})[each.method.toLowerCase()] = operationOf(each);
  return {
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
    paths,
    components: {
      schemas: components(),
      responses: {
        Problem: { description: 'An error', content: { 'application/problem+json': { schema: refTo('Problem') } } },
      },
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer', description: 'From "muster token create", if there are credentials.' },
      },
    },
  };
}
