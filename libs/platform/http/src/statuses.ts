import type { ErrorCode, MusterError } from '@muster/contracts/core';

const STATUSES: Readonly<Record<string, number>> = {
  invalid: 400,
  usage: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  superseded: 409,
  'session-ended': 409,
  internal: 500,
  unavailable: 503,
  timeout: 504,
} satisfies Record<ErrorCode, number>;

/** A service of a later release may answer with a code that this one lacks. */
export const statusOf = ({ code }: MusterError): number => STATUSES[code] ?? 500;
