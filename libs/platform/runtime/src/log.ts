import { MusterError } from '@muster/contracts/core';
import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';

export type { Logger };

/** JSON lines, by default on standard error, which leaves standard output to what a command prints. */
export function createLogger(level: string, to: DestinationStream = destination({ dest: 2, sync: true })): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: null, timestamp: stdTimeFunctions.isoTime, formatters }, to);
}

/** An expected failure is a warning with its reason. Anything else is a bug, and gets its stack. */
export function logFailure(log: Logger, error: unknown, message: string, fields: object = {}): void {
  if (error instanceof MusterError) log.warn({ ...fields, reason: error.message }, message);
  else log.error({ ...fields, err: error }, message);
}
