import type { PeerCertificate } from 'node:tls';
import { formatTime } from '@muster/contracts/core';
import type { Guard } from './guard.ts';
import { warning, type Outcome } from './outcome.ts';

/** Whom a run has dealt with. Its handler fills it in as it goes, so that it is known after an error or a timeout too. */
export interface Contact {
  /** Whom it may deal with, if not anyone. */
  readonly guard?: Guard;
  /** The host and port that were tried last. */
  authority?: string;
  /** One for each TLS connection. */
  readonly certificates: Partial<Pick<PeerCertificate, 'valid_from' | 'valid_to'>>[];
  /** What was read of the last answer's body. */
  body?: string;
  /** What the run has found already, which stands if its time runs out. */
  outcome?: Outcome;
}

const LONGEST_EXCERPT = 200;

/** Empty unless the body is text. */
const excerptOf = (body = ''): string =>
  body.includes('\0') ? '' : body.replace(/\s+/g, ' ').trim().slice(0, LONGEST_EXCERPT);

function faultOf({ valid_from = '', valid_to = '' }: Contact['certificates'][number], now: number): string | undefined {
  const [from, to] = [Date.parse(valid_from), Date.parse(valid_to)];
  if (to < now) return `the certificate expired at ${formatTime(to)}`;
  return from > now ? `the certificate is not valid until ${formatTime(from)}` : undefined;
}

/** What to tell of a run. Clients refuse a certificate that is out of date, even if the check does not verify it. */
export function describeRun(found: Outcome, { authority, certificates, body }: Contact, now: number): Outcome {
  const where = authority === undefined ? '' : ` (${authority})`;
  const excerpt = excerptOf(body);
  if (found.status !== 'passing') return { ...found, message: found.message + where + (excerpt && `: ${excerpt}`) };
  const fault = certificates.map((certificate) => faultOf(certificate, now)).find(Boolean);
  return fault === undefined ? found : warning(fault + where);
}
