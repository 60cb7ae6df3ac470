import { STATUS_CODES } from 'node:http';
import { hideTokens, MusterError, type ErrorCode } from '@muster/contracts/core';
import { formatProblem, type Problem } from '@muster/domain/manifests';

export const PROBLEM_TYPE = 'application/problem+json; charset=utf-8';

/** Enough to go on with, and a bound on the answer to a request that is wrong throughout. */
const MOST_PROBLEMS = 50;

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
} satisfies Record<ErrorCode, number>;

/** RFC 9457. */
export interface ProblemDocument {
  readonly type: 'about:blank';
  readonly title: string;
  readonly status: number;
  readonly detail: string;
  readonly code: ErrorCode;
  readonly errors?: readonly Problem[];
}

/** A request with wrong fields or parameters. */
export class ValidationError extends MusterError {
  override readonly name = 'ValidationError';
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const shown = problems.slice(0, MOST_PROBLEMS);
    super('invalid', shown.map(formatProblem).join('\n'));
    this.problems = shown.map(({ field, message }) => ({ field, message: hideTokens(message) }));
  }
}

/** A wrong request for which HTTP has a status of its own. */
export class ProtocolError extends MusterError {
  override readonly name = 'ProtocolError';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super('invalid', message);
  }
}

export function problemOf(error: MusterError): ProblemDocument {
  // A service of a later release may answer with a code that this one lacks.
  const status = error instanceof ProtocolError ? error.status : (STATUSES[error.code] ?? 500);
  return {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? '',
    status,
    detail: error.message,
    code: error.code,
    errors: error instanceof ValidationError ? error.problems : undefined,
  };
}
