import { request as overHttp, type IncomingMessage } from 'node:http';
import { request as overHttps } from 'node:https';
import type { WebhookSpec } from '@muster/contracts';
import {
  DAY,
  formatDuration,
  LONGEST_TIMER_MS,
  messageOf,
  SECOND,
  systemCodeOf,
  tryParseDuration,
} from '@muster/contracts/core';
import type { CancelTimer, Scope } from '@muster/platform/runtime';
import { signatureHeaders } from './sign.ts';

const DEFAULT_TIMEOUT_MS = 10 * SECOND;
const KEPT_BYTES = 1024;

export interface Delivery {
  /** The same for every try, so that the receiver can act once. */
  readonly id: string;
  readonly body: object;
  readonly contentType?: string;
}

export interface Receipt {
  /** `refused` will not get better by trying again; `retry` may. */
  readonly outcome: 'accepted' | 'refused' | 'retry';
  /** Absent if there was no answer. */
  readonly status?: number;
  /** It never holds the URL's path, which may be a secret. */
  readonly message: string;
  /** The start of the answer's body. */
  readonly answer: string;
  /** The time that the header Retry-After names, and at most a day from now. */
  readonly retryAt?: number;
}

function retryTimeOf(header: string | undefined, now: number): number | undefined {
  const time = /^\d+$/.test(header ?? '') ? now + Number(header) * SECOND : Date.parse(header ?? '');
  return time > now ? Math.min(time, now + DAY) : undefined;
}

/** Sends one signed request. Redirects are not followed: only an admin chooses where requests go. */
export async function post(spec: WebhookSpec, delivery: Delivery, scope: Scope): Promise<Receipt> {
  const { url, timeout, format } = spec;
  // PagerDuty's secret is a routing key, which is in the body.
  const secret = format === 'pagerduty' ? '' : spec.secret;
  const { id, contentType = 'application/json' } = delivery;
  const body = JSON.stringify(delivery.body);
  const timeoutMs = Math.min(Math.ceil(tryParseDuration(timeout) ?? DEFAULT_TIMEOUT_MS), LONGEST_TIMER_MS);
  const headers = {
    'content-type': contentType,
    'user-agent': 'muster',
    'idempotency-key': id,
    accept: '*/*',
    ...spec.headers,
    ...signatureHeaders(id, body, secret, scope.clock.now()),
  };
  let cancelTimeout: CancelTimer | undefined;
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // `fetch` takes four times the CPU time, and holds each request's memory until a full collection.
      const send = /^https:/i.test(url) ? overHttps : overHttp;
      const request = send(url, { method: 'POST', headers, signal: scope.signal }, resolve).on('error', reject);
      // Such an answer would end the request with neither a response nor an error.
      request.on('upgrade', (_answer, socket) => {
        socket.destroy();
        reject(new Error('it switched protocols'));
      });
      cancelTimeout = scope.clock.after(timeoutMs, () =>
        request.destroy(new Error(`no answer in ${formatDuration(timeoutMs)}`)),
      );
      request.end(body);
    });
    const status = response.statusCode ?? 0;
    const isTransient = status >= 500 || status === 408 || status === 429;
    return {
      outcome: status >= 200 && status < 300 ? 'accepted' : isTransient ? 'retry' : 'refused',
      status,
      message: `HTTP ${status}`,
      answer: await startOf(response),
      retryAt: retryTimeOf(response.headers['retry-after'], scope.clock.now()),
    };
  } catch (error) {
    const why = systemCodeOf(error) ?? messageOf(error);
    return { outcome: 'retry', message: `cannot reach ${URL.parse(url)?.host ?? 'its URL'}: ${why}`, answer: '' };
  } finally {
    cancelTimeout?.();
  }
}

function startOf(response: IncomingMessage): Promise<string> {
  let kept = Buffer.alloc(0);
  response.on('data', (chunk: Buffer) => {
    kept = Buffer.concat([kept, chunk]);
    if (kept.length >= KEPT_BYTES) response.destroy();
  });
  // The status has come, and it is all that counts, even if the body breaks off.
  return new Promise((resolve) => response.on('close', () => resolve(kept.subarray(0, KEPT_BYTES).toString())));
}
