import { messageOf, MusterError } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import type { Counter, Scope } from '@muster/platform/runtime';
import pLimit from 'p-limit';
import { Pool } from 'undici';
import type { Access } from './access.ts';

/** Well below the 100 connections that the strictest default lets one client have. */
const CALLS_IN_FLIGHT = 48;

/** Consul answered, and said no. A 500 can be as final as a 400. */
export class ConsulRefusal extends MusterError {
  override readonly name = 'ConsulRefusal';
  readonly reason: string;

  constructor(call: string, status: number, body: string) {
    const said = body.trim().slice(0, 500) || `HTTP ${status}`;
    const reason = status === 403 ? `${said}; check CONSUL_HTTP_TOKEN and its policy` : said;
    super('unavailable', `Consul refused ${call}: ${reason}`);
    this.reason = reason;
  }
}

type Answer = Readonly<{ value: unknown; index: string }>;

/** One agent's HTTP API. Every call times out, and none is sent once this replica has ceased to lead. */
export class ConsulClient {
  readonly #pool: Pool;
  readonly #limit = pLimit(CALLS_IN_FLIGHT);
  readonly #writes: Counter;

  constructor(
    private readonly term: Pick<Term, 'scope' | 'clock' | 'metrics' | 'isLeading'>,
    private readonly access: Access,
    private readonly timeoutMs: number,
    readonly scope: Scope = term.scope,
  ) {
    const { origin, socketPath, tls } = access;
    this.#pool = new Pool(origin, { connect: { ...tls, socketPath, timeout: timeoutMs } });
    this.#writes = term.metrics.counter('consul_writes_total', 'Writes sent to Consul');
    scope.defer(() => void this.#pool.destroy());
  }

  async get<T>(path: string, timeoutMs = this.timeoutMs): Promise<T> {
    return (await this.#call('GET', path, undefined, timeoutMs)).value as T;
  }

  /** Changes whenever the answer to the query may have. */
  async indexOf(path: string): Promise<string> {
    return (await this.#call('GET', path)).index;
  }

  async put<T>(path: string, body: object): Promise<T> {
    this.#writes.inc();
    return (await this.#call('PUT', path, JSON.stringify(body))).value as T;
  }

  #call(method: 'GET' | 'PUT', path: string, body?: string, timeoutMs = this.timeoutMs): Promise<Answer> {
    const { origin, socketPath, headers, tls } = this.access;
    return this.#limit(async () => {
      if (!this.term.isLeading()) throw new MusterError('unavailable', 'this replica no longer leads');
      try {
        const signal = this.term.clock.timeout(timeoutMs);
        const request = { method, path: `/v1/${path}`, headers, body, signal, servername: tls.servername };
        const response = await this.#pool.request(request);
        const text = await response.body.text();
        if (response.statusCode !== 200) throw new ConsulRefusal(`${method} /v1/${path}`, response.statusCode, text);
        return { value: JSON.parse(text || 'null') as unknown, index: String(response.headers['x-consul-index']) };
      } catch (cause) {
        if (cause instanceof ConsulRefusal) throw cause;
        const message = `cannot reach Consul at ${socketPath ?? origin}: ${messageOf(cause)}`;
        throw new MusterError('unavailable', message, { cause });
      }
    });
  }
}
