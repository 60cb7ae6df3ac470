import { Readable } from 'node:stream';
import { hideTokens, messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import type { Caller } from '@muster/domain/model';
import { requireOwnSite, type OwnNames } from '@muster/platform/http';
import type { Logger } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import { LARGEST_BODY_BYTES } from '@muster/sdk/client/types';
import type { Callers } from '@muster/views/callers';
import fastify, { type FastifyInstance, type FastifyReply, type FastifyServerFactory } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import * as z from 'zod';
import { EventStreams } from '../streams/event-stream.ts';
import { requireAccess } from './access.ts';
import { inBatches } from './batches.ts';
import { ProtocolError, sendProblem } from './problems.ts';
import { pathParameters, urlOf, type Answer, type Route } from './route.ts';
import { validateQuery, validatorCompiler } from './validation.ts';

const METHODS = ['GET', 'HEAD', 'PUT', 'POST', 'DELETE'] as const;
const NOBODY: Caller = {
  name: 'anonymous',
  description: '',
  role: 'agent',
  namespaces: [],
  meshes: [],
  subscriptions: [],
};
const COMMON_HEADERS = { 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff' };
const NO_QUERY = z.strictObject({});

export type AppSettings = OwnNames & { readonly maxStreams: number };

export function createApp(
  store: Store,
  settings: AppSettings,
  callers: Callers,
  routes: readonly Route[],
  serverFactory: FastifyServerFactory,
): FastifyInstance {
  const { context } = store.bus;
  const streams = new EventStreams(context, settings.maxStreams);
  const identified = new WeakMap<object, Caller>();
  // Pulls and acknowledgements are POSTs, and would fill the log.
  const forReaders = new Set<string | undefined>(routes.filter(({ role }) => role === 'reader').map(urlOf));
  const requests = context.metrics.counter('http_requests_total', 'Requests answered', ['method', 'route', 'status']);
  const fail = (error: unknown, _request: unknown, reply: FastifyReply): void =>
    sendProblem(reply.headers(COMMON_HEADERS), explain(error, context.log));

  const app = fastify({
    serverFactory,
    bodyLimit: LARGEST_BODY_BYTES,
    // A name that is too long should be told so, and not be taken for an unknown route.
    routerOptions: { maxParamLength: Number.MAX_SAFE_INTEGER },
    frameworkErrors: fail,
  });
  app.setErrorHandler(fail).setValidatorCompiler(validatorCompiler);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, bytes: Buffer, done) => {
    try {
      done(null, bytes.length === 0 ? undefined : JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)));
    } catch (error) {
      done(new MusterError('invalid', `the body is not JSON (${messageOf(error)}); correct it`));
    }
  });

  app.addHook('onRequest', ({ raw, is404, method, url }, reply, done) => {
    if (!callers.needsTokens) requireOwnSite(raw, settings);
    done(is404 ? noSuchRoute(app, method, url, reply) : undefined);
  });
  // Unlike onResponse, this also runs for a caller who has hung up, whose write takes effect all the same.
  app.addHook('onSend', (raw, { statusCode }, _payload, done) => {
    const { method, routeOptions, url } = raw;
    const caller = identified.get(raw)?.name;
    if (caller !== undefined && method !== 'GET' && method !== 'HEAD' && !forReaders.has(routeOptions.url)) {
      context.log.info({ caller, method, url: hideTokens(url), status: statusCode }, 'a write was asked for');
    }
    done();
  });
  app.addHook('onResponse', ({ method, routeOptions }, { statusCode }, done) => {
    requests.inc({ method, route: routeOptions.url ?? '', status: String(statusCode) });
    done();
  });

  for (const route of routes) {
    const isPublic = route.reach === 'public';
    const { query: querystring = NO_QUERY, body } = route;
    app.withTypeProvider<ZodTypeProvider>().route({
      method: route.method,
      url: urlOf(route),
      // With no schema for the answers, which are too many and too large to check as they leave.
      schema: { params: pathParameters, querystring, ...(body && { body }) },
      attachValidation: true,
      // Before the body is read.
      onRequest: (raw, _reply, done) => {
        if (!isPublic && callers.needsTokens && !store.loaded) throw notLoaded(store);
        identified.set(raw, isPublic ? NOBODY : callers.identify(raw.headers.authorization));
        done();
      },
      handler: async (raw, reply) => {
        const { params, query, headers, validationError: error } = raw;
        const caller = identified.get(raw) ?? NOBODY;
        const path = { namespace: '', name: '', check: '', ...params };
        // A caller hears first of a wrong path, then of missing rights, of the query, and last of the body.
        if (!isPublic && error?.validationContext !== 'params') requireAccess(route, caller, path.namespace);
        if (error?.validationContext === 'body')
          throw validateQuery(querystring, query as object, raw.method).error ?? error;
        if (error) throw error;
        if (!isPublic && !store.loaded) throw notLoaded(store);
        const signal = departureOf(reply);
        const answer = await route.handle({
          path,
          caller,
          query,
          body: raw.body,
          headers,
          signal,
          note: () => undefined,
        });
        // A pull may have waited for a minute, and outlasted its token.
        if (route.role === 'reader') callers.identify(headers.authorization);
        if (!answer || !('events' in answer)) return send(reply.headers(COMMON_HEADERS), answer ?? { status: 204 });
        streams.requireCapacity();
        streams.open(reply.hijack().raw, COMMON_HEADERS, (stream) => {
          callers.limit(stream.scope, caller);
          return answer.events(stream);
        });
        return reply;
      },
    });
  }
  return app;
}

function departureOf({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  raw.once('close', () => raw.writableFinished || controller.abort());
  return controller.signal;
}

function send(reply: FastifyReply, answer: Exclude<Answer, { events: unknown }>): FastifyReply {
  if (!('items' in answer)) {
    const { status = 200, headers = {}, body } = answer;
    return reply.code(status).headers(headers).send(body);
  }
  const list = Readable.from(inBatches(listOf(answer)), { objectMode: false });
  return reply.type('application/json; charset=utf-8').send(list);
}

function* listOf({ items, isBare, stale }: Extract<Answer, { items: unknown }>): Generator<Buffer> {
  yield Buffer.from(isBare ? '[' : `{${stale ? `"stale":${JSON.stringify(stale)},` : ''}"items":[`);
  let count = 0;
  for (const item of items) yield Buffer.from(`${count++ === 0 ? '' : ','}${JSON.stringify(item)}`);
  yield Buffer.from(isBare ? ']' : ']}');
}

function noSuchRoute(app: FastifyInstance, method: string, url: string, reply: FastifyReply): MusterError {
  const [path = ''] = url.split('?');
  const allowed = METHODS.filter((other) => Boolean(app.findRoute({ method: other, url: path }))).join(', ');
  if (allowed === '') {
    const cure = 'try /v1/health or /v1/events, or see /openapi.json for all';
    return new MusterError('not-found', `there is no route ${JSON.stringify(path)}; ${cure}`);
  }
  reply.header('Allow', allowed);
  return new ProtocolError(405, `${JSON.stringify(path)} does not take ${method}; use ${allowed}`);
}

function notLoaded({ bus }: Store): MusterError {
  const reason = bus.connected
    ? 'is still reading the store; try again'
    : `cannot reach NATS at ${bus.address}; check that it is running`;
  return new MusterError('unavailable', `the gateway ${reason}`);
}

function explain(error: unknown, log: Logger): MusterError {
  if (error instanceof MusterError) return error;
  switch (systemCodeOf(error)) {
    case 'FST_ERR_CTP_BODY_TOO_LARGE':
      return new ProtocolError(413, `the body is too large; keep it within ${LARGEST_BODY_BYTES / 2 ** 20} MiB`);
    case 'FST_ERR_CTP_INVALID_MEDIA_TYPE':
      return new ProtocolError(415, 'the body must be JSON; send it with "Content-Type: application/json"');
    case 'FST_ERR_BAD_URL':
      return new ProtocolError(400, 'the path is not validly encoded; write a "%" as %25');
  }
  const status = error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
  if (status < 500) return new ProtocolError(status, messageOf(error));
  log.error({ err: error }, 'a request failed');
  return new MusterError('internal', 'the gateway met an error of its own; its log has the details');
}
