import { errors } from '@nats-io/transport-node';

export const UPGRADE_CURE = 'run "muster init FOLDER --upgrade", and restart NATS with the nats.conf that it writes';

/** The cause and the cure, if the error comes of a right that NATS has refused. */
export function missingRight(error: unknown): string | undefined {
  if (error instanceof errors.PermissionViolationError)
    return `nats.conf lacks the right to use ${error.subject}; ${UPGRADE_CURE}`;
  return error instanceof Error ? missingRight(error.cause) : undefined;
}
