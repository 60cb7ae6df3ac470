import { STATUS_CODES } from 'node:http';
import { hideTokens, MusterError, type ErrorCode } from '@muster/contracts/core';
import { formatProblem, type Problem } from '@muster/domain/manifests';
import type { FastifyReply } from 'fastify';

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

/** Answers as RFC 9457 says. */
export function sendProblem(reply: FastifyReply, error: MusterError): void {
  const { code, message: detail } = error;
  // A service of a later release may answer with a code that this one lacks.
  const status = error instanceof ProtocolError ? error.status : (STATUSES[code] ?? 500);
  const errors = error instanceof ValidationError ? error.problems : undefined;
  if (code === 'unauthenticated') reply.header('WWW-Authenticate', 'Bearer realm="muster"');
  if (code === 'unavailable') reply.header('Retry-After', 1);
  reply.code(status).type('application/problem+json; charset=utf-8');
  reply.send({ type: 'about:blank', title: STATUS_CODES[status] ?? '', status, detail, code, errors });
}
