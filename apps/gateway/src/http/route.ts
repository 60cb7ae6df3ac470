import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { tryParseDuration } from '@muster/contracts/core';
import { fields } from '@muster/domain/manifests';
import type { Caller, Role } from '@muster/domain/model';
import * as z from 'zod';
import type { AnswerName } from '../openapi/answers.ts';
import type { EventStream } from '../streams/event-stream.ts';

/** Every parameter that a path may have. They go into subjects, so no handler sees one unchecked. */
export const pathParameters = z
  .strictObject({
    namespace: fields.namespace.describe('The namespace that it is in.'),
    name: fields.name.describe('Its name.'),
    check: fields.checkName.describe("The check's name."),
  })
  .partial();

export interface Request<Query, Body> {
  /** A parameter that the route's path lacks is empty. */
  readonly path: Readonly<Required<z.output<typeof pathParameters>>>;
  readonly caller: Caller;
  readonly query: Query;
  readonly body: Body;
  readonly headers: IncomingHttpHeaders;
  /** Aborts if the client leaves before it is answered. */
  readonly signal: AbortSignal;
  /** Says for the audit log what a write has changed, or with no words that it has changed nothing. */
  readonly note: (change: string, isRoutine?: boolean) => void;
}

export type Answer =
  /** The status is 200 unless it is given. */
  | { readonly status?: number; readonly body?: object; readonly headers?: OutgoingHttpHeaders }
  /** A list, which is read as the client takes it. A bare one is an array, with no object around it. */
  | { readonly items: Iterable<object>; readonly isBare?: boolean; readonly stale?: readonly object[] }
  /** Server-sent events. The stream ends when this returns. */
  | { readonly events: (stream: EventStream) => Promise<void> };

/** What a route answers with one status. */
export interface Gives {
  readonly when?: string;
  readonly one?: AnswerName;
  readonly list?: AnswerName;
  /** The data of server-sent events, by the event's name. */
  readonly events?: Readonly<Record<string, AnswerName>>;
  /** The media type of any other body. */
  readonly file?: string;
  /** What each header means. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** All that `/openapi.json` says of a route. */
export interface Operation<Query = unknown, Body = unknown> {
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  /** With parameters in braces, as in OpenAPI. */
  readonly path: string;
  /** Generated clients name their methods by it. */
  readonly id: string;
  readonly summary: string;
  /** By status. Any route may also answer with a problem. */
  readonly gives: Readonly<Record<number, Gives>>;
  /** The least that a caller must be: by default a reader for GET, and otherwise an operator. */
  readonly role?: Role;
  /** The role check-in may call it too. Its handler holds that to its one check. */
  readonly takesCheckIns?: boolean;
  /**
   * For a path without a namespace, which is otherwise closed to a caller who is limited to some. `filtered`: the
   * handler keeps to the caller's namespaces. `public`: it shows nothing of the fleet, and needs no token.
   */
  readonly reach?: 'filtered' | 'public';
  /** It shows health or repairs, so its answer says when those are out of date. */
  readonly mayBeStale?: boolean;
  /** Without one, it takes no parameters. */
  readonly query?: z.ZodType<Query>;
  /** Without one, the handler gets the body as it came. */
  readonly body?: z.ZodType<Body>;
  /** The body of a route whose handler checks it by itself. */
  readonly takes?: z.ZodType;
  /** What each header that the handler reads means. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** Routes are data, so that whatever must hold for all of them is done in one place. */
export interface Route<Query = unknown, Body = unknown> extends Operation<Query, Body> {
  /** To return nothing is to answer 204. */
  handle(request: Request<Query, Body>): Answer | Promise<Answer | undefined> | Promise<void>;
}

export const route = <Query, Body>(
  method: Operation['method'],
  path: string,
  rest: Omit<Route<Query, Body>, 'method' | 'path'>,
): Route => ({ method, path, ...rest });

/** The path as Fastify writes it. */
export const urlOf = ({ path }: Operation): string => path.replace(/\{(\w+)\}/g, ':$1');

export const flag = z
  .enum(['true', 'false'])
  .transform((word) => word === 'true')
  .default(false);

export const timeToLive = fields.duration
  .refine((text) => tryParseDuration(text) !== 0, 'is zero; write a longer one, or leave it out')
  .optional();

export const watchFlag = flag.describe('Answer with server-sent events: the list, then every change.');

/** The answer of a route that takes `watchFlag`. */
export const listOrWatch = (item: AnswerName): Gives => ({
  when: 'The list, or with watch=true a stream',
  list: item,
  events: { changed: item, deleted: item, synced: 'Signal', reset: 'Signal' },
});
