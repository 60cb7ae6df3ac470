export type ErrorCode =
  | 'invalid'
  | 'usage'
  | 'not-found'
  | 'conflict'
  | 'unauthenticated'
  | 'forbidden'
  | 'unavailable'
  | 'timeout'
  | 'superseded'
  | 'session-ended'
  | 'internal';

/** For text that quotes what a user gave, since a token gets pasted where a name or a path belongs. */
export const hideTokens = (text: string): string => text.replace(/muster_[a-z0-9]{12}_[\w-]{20,}/g, 'muster_…');

/** A failure that is no bug. Its message names the place, the cause and the cure, and is shown without a stack. */
export class MusterError extends Error {
  override readonly name: string = 'MusterError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(hideTokens(message), options);
  }
}

export const hasCode = (error: unknown, code: ErrorCode): error is MusterError =>
  error instanceof MusterError && error.code === code;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of a system error, such as ENOENT. */
export const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
