import { SECOND } from '@muster/contracts/core';
import { withoutColours } from '../words.ts';
import { setClockBy } from './clock.ts';

const TIMEOUT_MS = 20 * SECOND;

export class ApiError extends Error {
  override readonly name = 'ApiError';

  /** The status is 0 if no answer came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The gateway, as one token sees it. Paths are relative to the page, so that a proxy may put both under a prefix. */
export class Api {
  /** Fires `write` after each write, and `refused` with the reason once the token is of no more use. */
  readonly events = new EventTarget();

  constructor(readonly token: string | undefined) {}

  async get<T>(path: string, signal: AbortSignal): Promise<T> {
    const response = await this.open(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
    const text = await response.text();
    const tidy = (_key: string, value: unknown): unknown => (typeof value === 'string' ? withoutColours(value) : value);
    return JSON.parse(text, text.includes('\\u001b') ? tidy : undefined) as T;
  }

  async write(method: 'PUT' | 'POST' | 'DELETE', path: string, body?: object): Promise<void> {
    try {
      await this.open(path, { method, body: body && JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) });
    } finally {
      // Even one that failed may have taken effect.
      this.events.dispatchEvent(new Event('write'));
    }
  }

  /** Throws unless the answer is a success. */
  async open(path: string, init: Omit<RequestInit, 'headers'>): Promise<Response> {
    const headers = new Headers();
    if (this.token !== undefined) headers.set('Authorization', `Bearer ${this.token}`);
    if (init.body !== undefined) headers.set('Content-Type', 'application/json');
    const response = await fetch(path, { ...init, headers, cache: 'no-store' }).catch(() => {
      throw new ApiError(0, 'the gateway does not answer');
    });
    setClockBy(response);
    if (response.ok) return response;
    const { detail } = (await response.json().catch(() => ({}))) as { detail?: string };
    const error = new ApiError(response.status, detail ?? `the gateway answered with the status ${response.status}`);
    // A request that was called off has lost its reason, and must not replace that of the refusal before it.
    const isRefusal = response.status === 401 && init.signal?.aborted !== true;
    if (isRefusal) this.events.dispatchEvent(new CustomEvent('refused', { detail: error.message }));
    throw error;
  }
}

export const pathOf = (plural: string, namespace: string, name?: string): string =>
  `v1/namespaces/${[namespace, plural, ...(name === undefined ? [] : [name])].map(encodeURIComponent).join('/')}`;

/** Leaves out the parameters that are empty. */
export function withQuery(path: string, query: Readonly<Record<string, string>>): string {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== '')).toString();
  return search === '' ? path : `${path}?${search}`;
}
