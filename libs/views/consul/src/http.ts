import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { gunzipSync, gzipSync } from 'node:zlib';
import { MusterError, type Texts } from '@muster/contracts/core';
import { ConsulError, readTarget, type Target } from '@muster/domain/consul/api';
import { bearerOf, statusOf } from '@muster/platform/http';
import type { Context } from '@muster/platform/runtime';

/** JSON that is encoded and compressed once, however many get it. */
export class Body {
  #plain: Buffer | undefined;
  #gzipped: Uint8Array | undefined;

  constructor(content: Readonly<{ plain?: Buffer; gzipped?: Uint8Array }>) {
    this.#plain = content.plain;
    this.#gzipped = content.gzipped;
  }

  get plain(): Buffer {
    return (this.#plain ??= gunzipSync(this.gzipped));
  }

  get gzipped(): Uint8Array {
    return (this.#gzipped ??= gzipSync(this.#plain ?? '', { level: 1 }));
  }
}

export type Answer = Readonly<{ body?: Body; headers?: Texts }>;

export interface ConsulRequest extends Target {
  readonly raw: IncomingMessage;
  readonly token: string | undefined;
  /** Calls back if the client leaves. */
  readonly onDeparture: (listener: () => void) => void;
}

export const jsonAnswer = (value: unknown): Answer => ({
  body: new Body({ plain: Buffer.from(JSON.stringify(value)) }),
});

/** Consul takes it from these places, in this order. */
function tokenOf({ headers }: IncomingMessage, { parameters }: Target): string | undefined {
  return parameters.get('token') || String(headers['x-consul-token'] ?? '') || bearerOf(headers.authorization);
}

function send(request: IncomingMessage, response: ServerResponse, { body, headers }: Answer): void {
  const isGzipped = body !== undefined && request.headers['accept-encoding']?.split(/\s*,\s*/).includes('gzip');
  const bytes = isGzipped ? body.gzipped : body?.plain;
  response.writeHead(200, {
    ...headers,
    ...(body && { 'Content-Type': 'application/json', Vary: 'Accept-Encoding' }),
    ...(isGzipped && { 'Content-Encoding': 'gzip' }),
    'Content-Length': bytes?.length ?? 0,
  });
  response.end(bytes);
}

/** Speaks HTTP as Consul does: JSON for an answer, and a line of text for a failure. */
export function consulListener(
  { log, metrics }: Context,
  handle: (request: ConsulRequest) => Answer | Promise<Answer>,
): RequestListener {
  const requests = metrics.counter('consul_api_requests_total', "Requests to Consul's API", ['status']);
  const answer = async (raw: IncomingMessage, response: ServerResponse): Promise<void> => {
    try {
      const target = readTarget(raw.url ?? '');
      const onDeparture = (listener: () => void): void => void response.once('close', listener);
      send(raw, response, await handle({ ...target, raw, token: tokenOf(raw, target), onDeparture }));
    } catch (error) {
      if (!(error instanceof MusterError)) log.error({ err: error }, 'a request failed');
      const failure =
        error instanceof MusterError
          ? error
          : new MusterError('internal', 'an error of its own; its log has the details');
      // Consul has no 401.
      const status =
        failure instanceof ConsulError ? failure.status : failure.code === 'unauthenticated' ? 403 : statusOf(failure);
      response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8', 'X-Content-Type-Options': 'nosniff' });
      response.end(failure.message);
    }
    requests.inc({ status: String(response.statusCode) });
  };
  return (raw, response) => void answer(raw, response);
}
