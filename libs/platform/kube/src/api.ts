import type { IncomingMessage } from 'node:http';
import { Agent, request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf, MusterError, SECOND, type ErrorCode } from '@muster/contracts/core';
import type { Context, Counter } from '@muster/platform/runtime';
import pLimit from 'p-limit';
import type { KubeConfig } from './config.ts';
import { pathOf, type Endpoint, type KubeObject, type Name } from './objects.ts';

const REQUEST_TIMEOUT_MS = 30 * SECOND;
const WRITES_IN_FLIGHT = 32;
const CODES: Readonly<Record<number, ErrorCode>> = {
  400: 'invalid',
  401: 'forbidden',
  403: 'forbidden',
  404: 'not-found',
  409: 'conflict',
  422: 'invalid',
};

/** The API server's refusal, with its HTTP status. That is 0 if no answer came. */
export class KubeError extends MusterError {
  override readonly name = 'KubeError';

  constructor(
    readonly status: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(CODES[status] ?? 'unavailable', message, options);
  }
}

interface RequestParts {
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: object;
  readonly signal?: AbortSignal;
  /** The longest silence. */
  readonly timeoutMs?: number;
}

/** For a read or a deletion, where "not found" is an answer. */
export function unlessMissing(error: unknown): undefined {
  if (error instanceof KubeError && error.status === 404) return undefined;
  throw error;
}

/** One cluster's API server. */
export class KubeApi {
  readonly server: string;
  readonly #agent = new Agent({ keepAlive: true, noDelay: true, timeout: REQUEST_TIMEOUT_MS });
  readonly #limit = pLimit(WRITES_IN_FLIGHT);
  readonly #writes: Counter;

  constructor(
    readonly context: Context,
    private readonly config: KubeConfig,
  ) {
    this.server = (config.getCurrentCluster()?.server ?? '').replace(/\/$/, '');
    if (!this.server.startsWith('https://')) {
      throw new MusterError(
        'invalid',
        `the kubeconfig's server ${JSON.stringify(this.server)} is no https URL; correct it`,
      );
    }
    this.#writes = context.metrics.counter('kube_writes_total', 'Writes sent to Kubernetes');
    context.scope.defer(() => this.#agent.destroy());
  }

  /** Undefined if there is none. */
  get<T = KubeObject>(endpoint: Endpoint, name: Name): Promise<T | undefined> {
    return this.read<T>(pathOf(endpoint, name)).catch(unlessMissing);
  }

  async read<T>(path: string, parts: RequestParts = {}): Promise<T> {
    return this.#parse<T>(await this.open('GET', path, parts));
  }

  create<T = KubeObject>(endpoint: Endpoint, body: { readonly metadata?: Partial<Name> }): Promise<T> {
    return this.#write('POST', pathOf(endpoint, { namespace: body.metadata?.namespace }), body);
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, it fails with a conflict if the object has moved on. */
  patch<T = KubeObject>(endpoint: Endpoint, name: Name, body: object, subresource?: 'status'): Promise<T> {
    return this.#write('PATCH', pathOf(endpoint, name, subresource), body);
  }

  replace<T = KubeObject>(endpoint: Endpoint, body: { readonly metadata: Name }, subresource?: 'status'): Promise<T> {
    return this.#write('PUT', pathOf(endpoint, body.metadata, subresource), body);
  }

  /** A uid or resourceVersion that is given must still be the object's. That it is gone already is no failure. */
  async delete(
    endpoint: Endpoint,
    { uid, resourceVersion, ...name }: Name & { uid?: string; resourceVersion?: string },
  ): Promise<void> {
    await this.#write('DELETE', pathOf(endpoint, name), { preconditions: { uid, resourceVersion } }).catch(
      unlessMissing,
    );
  }

  /** The answer as a stream, if its status says that all is well. */
  async open(
    method: string,
    path: string,
    { query = {}, body, signal, timeoutMs = REQUEST_TIMEOUT_MS }: RequestParts,
  ): Promise<IncomingMessage> {
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const payload = body && Buffer.from(JSON.stringify(body));
    const headers = {
      accept: 'application/json',
      'user-agent': 'muster',
      ...(payload && { 'content-type': contentType, 'content-length': payload.length }),
    };
    const options: RequestOptions = { method, headers, signal };
    let response: IncomingMessage;
    try {
      const url = new URL(this.server + path);
      for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
      // Asked each time, since tokens and certificates are renewed.
      await this.config.applyToHTTPSOptions(options);
      if (!this.config.getCurrentCluster()?.proxyUrl) options.agent = this.#agent;
      response = await new Promise((resolve, reject) => {
        const sent = request(url, { ...options, timeout: timeoutMs }, resolve).on('error', reject);
        sent.on('timeout', () => sent.destroy(new Error('it fell silent')));
        sent.end(payload);
      });
    } catch (cause) {
      throw this.#unreachable(cause);
    }
    const { statusCode = 0 } = response;
    if (statusCode >= 200 && statusCode < 300) return response;
    const { message = `HTTP ${statusCode}` } = await this.#parse<{ message?: string }>(response).catch(() => ({
      message: undefined,
    }));
    throw new KubeError(statusCode, `Kubernetes refused ${method} ${path}: ${message}`);
  }

  #write<T>(method: string, path: string, body: object): Promise<T> {
    return this.#limit(async () => {
      this.#writes.inc();
      return this.#parse<T>(await this.open(method, path, { body }));
    });
  }

  async #parse<T>(response: IncomingMessage): Promise<T> {
    try {
      return JSON.parse(await text(response)) as T;
    } catch (cause) {
      throw this.#unreachable(cause);
    }
  }

  #unreachable(cause: unknown): KubeError {
    return new KubeError(0, `cannot reach the API server at ${this.server}: ${messageOf(cause)}`, { cause });
  }
}
