import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { formatDuration, isMap, LONGEST_TIMER_MS, MusterError, SECOND, systemCodeOf } from '@muster/contracts/core';
import { connectionFailure, notAGateway, refusal } from './failures.ts';
import type { Staleness } from './types.ts';

export const DEFAULT_URL = 'http://127.0.0.1:7400';

export interface ClientOptions {
  /** The gateway's URL, which may have a path in front of `/v1`. */
  readonly url?: string;
  /** Sent as a bearer token. */
  readonly token?: string;
  /** The PEM text of the authority that signed the gateway's certificate, if the system does not trust it. */
  readonly ca?: string;
  /** How long to wait for an answer; 0 is for ever. 30 s by default. */
  readonly timeoutMs?: number;
  /** How long a watch may hear nothing, not even a keep-alive, before it reconnects. 45 s by default. */
  readonly silenceMs?: number;
  /** Called with each thing that an answer says is out of date. */
  readonly onStale?: (staleness: Staleness) => void;
}

export interface Request {
  readonly method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  readonly path: string;
  /** What is undefined or false is left out. */
  readonly query?: Readonly<Record<string, string | boolean | undefined>>;
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** How long the gateway may hold the request on purpose, on top of the timeout. */
  readonly holdMs?: number;
}

type Answer<Body> = Readonly<{ status: number; headers: IncomingHttpHeaders; body: Body }>;

export function segment(name: string): string {
  // No escaping keeps these from changing the route.
  if (/^\.{0,2}$/.test(name)) throw new MusterError('invalid', `${JSON.stringify(name)} is not a name`);
  return encodeURIComponent(name);
}

function readUrl(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol)) {
    throw new MusterError('usage', `${JSON.stringify(given)} is not a gateway's URL; write one like ${DEFAULT_URL}`);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

function stalenessIn(body: unknown): readonly Staleness[] {
  const holder = isMap(body) && isMap(body.status) ? body.status : body;
  return isMap(holder) && Array.isArray(holder.stale) ? (holder.stale as Staleness[]) : [];
}

/** Requests to one gateway. It uses node:http, which loads far sooner than fetch and may dial any port. */
export class Transport {
  readonly url: string;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #ca: string | undefined;
  readonly #timeoutMs: number;
  readonly #silenceMs: number;
  readonly #onStale: ClientOptions['onStale'];

  constructor({
    url = DEFAULT_URL,
    token = '',
    ca,
    timeoutMs = 30 * SECOND,
    silenceMs = 45 * SECOND,
    onStale,
  }: ClientOptions) {
    this.#onStale = onStale;
    this.url = readUrl(url);
    this.#ca = ca;
    const bearer = token.trim();
    if (/[^!-~]/.test(bearer))
      throw new MusterError('usage', 'the token holds spaces or stray characters; copy it anew');
    this.#headers = bearer === '' ? {} : { authorization: `Bearer ${bearer}` };
    this.#timeoutMs = timeoutMs;
    this.#silenceMs = silenceMs;
  }

  /** `body` is undefined if the answer holds no JSON. */
  async send(request: Request): Promise<Answer<unknown>> {
    try {
      const response = await this.#open(request);
      const body = parseJson(await text(response));
      for (const staleness of stalenessIn(body)) this.#onStale?.(staleness);
      return { status: response.statusCode ?? 0, headers: response.headers, body };
    } catch (error) {
      throw connectionFailure(this.url, error);
    }
  }

  /** One field is enough to tell the gateway's answer from a stranger's. */
  bodyOf<Body>({ body }: Answer<unknown>, field: keyof Body & string, noun = `"${field}"`): Body {
    if (isMap(body) && field in body) return body as Body;
    throw notAGateway(this.url, `with no ${noun}`);
  }

  async items<Item>(request: Request): Promise<Item[]> {
    const { items } = ((await this.send(request)).body ?? {}) as { items?: Item[] };
    if (!Array.isArray(items)) throw notAGateway(this.url, 'with no list');
    return items;
  }

  /** Settles once the gateway has accepted the request. The text is read only as fast as it is taken. */
  async stream(request: Request): Promise<AsyncIterable<string>> {
    const headers = { ...request.headers, accept: 'text/event-stream' };
    const response = await this.#open({ ...request, headers });
    if (response.headers['content-type']?.startsWith('text/event-stream') !== true) {
      response.destroy();
      throw notAGateway(this.url, 'with no stream of events');
    }
    response.socket.setTimeout(this.#silenceMs);
    return response.setEncoding('utf8');
  }

  async #open(request: Request): Promise<IncomingMessage> {
    const response = await this.#dispatch(request);
    const { statusCode = 0 } = response;
    if (statusCode < 300) return response;
    throw refusal(this.url, statusCode, parseJson(await text(response)));
  }

  async #dispatch(request: Request): Promise<IncomingMessage> {
    const { method = 'GET', path, query = {}, body, signal, holdMs = 0 } = request;
    const timeout = this.#timeoutMs === 0 ? 0 : Math.min(this.#timeoutMs + holdMs, LONGEST_TIMER_MS);
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined && value !== false) url.searchParams.set(name, String(value));
    }
    const headers = { ...this.#headers, ...request.headers, ...(body && { 'content-type': 'application/json' }) };
    const protocol = url.protocol === 'https:' ? await import('node:https') : http;

    return new Promise((resolve, reject) => {
      const outgoing = protocol.request(url, { method, headers, signal, ca: this.#ca, timeout });
      // The shared agent leaves its own, shorter limit on a socket unless it is told otherwise.
      outgoing.setTimeout(timeout);
      let response: IncomingMessage | undefined;
      outgoing.on('response', (incoming) => resolve((response = incoming)));
      outgoing.on('timeout', () => {
        const waited = formatDuration(outgoing.socket?.timeout ?? timeout);
        const silence = new MusterError('unavailable', `the gateway at ${this.url} has not answered for ${waited}`);
        (response ?? outgoing).destroy(silence);
      });
      outgoing.on('error', (error) => {
        // A server may close an idle connection just as it is used again.
        const wasStale = response === undefined && outgoing.reusedSocket && systemCodeOf(error) === 'ECONNRESET';
        if (wasStale && method !== 'POST') resolve(this.#dispatch(request));
        else reject(error);
      });
      outgoing.end(body && JSON.stringify(body));
    });
  }
}
