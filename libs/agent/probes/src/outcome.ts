import { messageOf, systemCodeOf } from '@muster/contracts/core';
import { LONGEST_CHECK_MESSAGE, type CheckStatus } from '@muster/domain/model';

export interface Verdict {
  readonly status: CheckStatus;
  readonly message: string;
}

/** What one run of a check found. */
export interface Outcome extends Verdict {
  readonly status: Exclude<CheckStatus, 'pending'>;
}

/** One run of a check. It must let go of what it holds once `signal` aborts. A rejection counts as a failure. */
export type Probe = (signal: AbortSignal) => Promise<Outcome>;

export const isResult = (status: string): status is Outcome['status'] =>
  status === 'passing' || status === 'warning' || status === 'failing';

export const passing = (message: string): Outcome => ({ status: 'passing', message });
export const warning = (message: string): Outcome => ({ status: 'warning', message });
export const failing = (message: string): Outcome => ({ status: 'failing', message });

/** As much of a body or of a command's output as is read. */
export const LONGEST_OUTPUT_BYTES = 10_240;

const PLAIN_WORDS: Readonly<Record<string, string>> = {
  EAI_AGAIN: 'host not found',
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  EHOSTUNREACH: 'host unreachable',
  ENETUNREACH: 'network unreachable',
  ENOTFOUND: 'host not found',
  EPIPE: 'connection reset',
  EPROTO: 'TLS handshake failed',
  ETIMEDOUT: 'connection timed out',
};

export function describeError(error: unknown): string {
  const code = systemCodeOf(error) ?? '';
  // OpenSSL's own messages hold addresses and the paths of its source.
  if (code.startsWith('ERR_SSL_')) return `TLS handshake failed: ${code.slice(8).toLowerCase().replaceAll('_', ' ')}`;
  if (code.startsWith('ERR_HTTP2_')) return `HTTP/2 failed: ${messageOf(error)}`;
  return PLAIN_WORDS[code] ?? messageOf(error);
}

/** One bounded line without control characters, since a message ends up in events and on terminals. */
export function tidy({ status, message }: Outcome): Outcome {
  const line = message.replace(/[\p{Cc}\s]+/gu, ' ').trim();
  // The cut may fall inside a surrogate pair.
  return { status, message: line.slice(0, LONGEST_CHECK_MESSAGE).replace(/\p{Cs}$/u, '') };
}
