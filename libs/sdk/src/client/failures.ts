import { messageOf, MusterError, systemCodeOf, type ErrorCode } from '@muster/contracts/core';
import type { ProblemDocument } from './types.ts';

const CURE = 'set MUSTER_URL to where the gateway runs';

/** Says in plain words why a connection failed. */
export function connectionFailure(url: string, cause: unknown): MusterError {
  if (cause instanceof MusterError) return cause;
  const unavailable = (message: string): MusterError => new MusterError('unavailable', message, { cause });
  const code = systemCodeOf(cause) ?? '';
  if (code === 'ECONNREFUSED') {
    return unavailable(`the gateway is not running at ${url}; start one with "muster dev", or ${CURE}`);
  }
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return unavailable(`the host of ${url} is not known; ${CURE}`);
  if (code === 'ECONNRESET' || code === 'EPIPE') return unavailable(`the gateway at ${url} closed the connection`);
  if (code === 'EPROTO') return unavailable(`${url} does not speak TLS; try http:// in place of https://`);
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return new MusterError(
      'invalid',
      `the certificate of ${url} is not trusted (${messageOf(cause)}); set MUSTER_CA to its authority's file`,
    );
  }
  if (code.startsWith('HPE_')) return notAGateway(url, 'with something other than HTTP');
  return unavailable(`cannot reach the gateway at ${url}: ${messageOf(cause) || code}`);
}

export const notAGateway = (url: string, how: string, code: ErrorCode = 'unavailable'): MusterError =>
  new MusterError(code, `${url} answered ${how}, not as a Muster gateway would; ${CURE}`);

/** The error for an answer that is no success. `body` is its JSON, if it has any. */
export function refusal(url: string, status: number, body: unknown): MusterError {
  const { code, detail, errors = [] } = (body ?? {}) as Partial<ProblemDocument>;
  if (typeof detail !== 'string' || typeof code !== 'string') {
    // A proxy answers for a gateway that is down; any other stranger would only give the same answer again.
    if (status >= 500) return new MusterError('unavailable', `the gateway at ${url} is not available: HTTP ${status}`);
    return notAGateway(url, `with HTTP ${status}`, 'invalid');
  }
  const further = errors
    .filter(({ message }) => !detail.includes(message))
    .map(({ field, message }) => `\n  ${field === '' ? '' : `${field}: `}${message}`);
  return new MusterError(code, detail + further.join(''));
}
