export type ErrorCode =
  | 'invalid'
  | 'usage'
  | 'not-found'
  | 'conflict'
  | 'unauthenticated'
  | 'forbidden'
  | 'unavailable'
  | 'superseded'
  | 'session-ended'
  | 'internal';

/** A failure that is no bug. Its message names the place, the cause and the cure, and is shown without a stack. */
export class MusterError extends Error {
  override readonly name: string = 'MusterError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const hasCode = (error: unknown, code: ErrorCode): error is MusterError =>
  error instanceof MusterError && error.code === code;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of a system error, such as ENOENT. */
export const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
