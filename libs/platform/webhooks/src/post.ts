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
import type { Scope } from '@muster/platform/runtime';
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

function retryTimeOf(header: string | null, now: number): number | undefined {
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
  const request = scope.child();
  request.defer(scope.clock.after(timeoutMs, () => void request.end()));
  try {
    const response = await fetch(url, {
      method: 'POST',
      redirect: 'manual',
      headers: {
        'content-type': contentType,
        'user-agent': 'muster',
        'idempotency-key': id,
        ...Object.fromEntries(new Headers(spec.headers)),
        ...signatureHeaders(id, body, secret, scope.clock.now()),
      },
      body,
      signal: request.signal,
    });
    const { ok, status } = response;
    const isTransient = status >= 500 || status === 408 || status === 429;
    return {
      outcome: ok ? 'accepted' : isTransient ? 'retry' : 'refused',
      status,
      message: `HTTP ${status}`,
      answer: await startOf(response),
      retryAt: retryTimeOf(response.headers.get('retry-after'), scope.clock.now()),
    };
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    const why = request.isOver()
      ? `no answer in ${formatDuration(timeoutMs)}`
      : (systemCodeOf(cause) ?? messageOf(cause));
    return { outcome: 'retry', message: `cannot reach ${URL.parse(url)?.host ?? 'its URL'}: ${why}`, answer: '' };
  } finally {
    void request.end();
  }
}

async function startOf({ body }: Response): Promise<string> {
  let kept = Buffer.alloc(0);
  try {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      kept = Buffer.concat([kept, chunk]);
      if (kept.length >= KEPT_BYTES) break;
    }
  } catch {
    // The status has come, and it is all that counts.
  }
  return kept.subarray(0, KEPT_BYTES).toString();
}
