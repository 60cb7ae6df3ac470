import { STATUS_CODES } from 'node:http';
import { hideTokens, MusterError } from '@muster/contracts/core';
import { formatProblem, type Problem } from '@muster/domain/manifests';
import { statusOf } from '@muster/platform/http';
import type { ProblemDocument } from '@muster/sdk/client/types';
import type { FastifyReply } from 'fastify';

/** Enough to go on with, and a bound on the answer to a request that is wrong throughout. */
const MOST_PROBLEMS = 50;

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

/** As RFC 9457 says. */
export function problemOf(error: MusterError): ProblemDocument {
  const { code, message: detail } = error;
  const status = error instanceof ProtocolError ? error.status : statusOf(error);
  const errors = error instanceof ValidationError ? error.problems : undefined;
  return { type: 'about:blank', title: STATUS_CODES[status] ?? '', status, detail, code, errors };
}

export function sendProblem(reply: FastifyReply, error: MusterError): void {
  const problem = problemOf(error);
  if (error.code === 'unauthenticated') reply.header('WWW-Authenticate', 'Bearer realm="muster"');
  if (error.code === 'unavailable') reply.header('Retry-After', 1);
  reply.code(problem.status).type('application/problem+json; charset=utf-8').send(problem);
}
