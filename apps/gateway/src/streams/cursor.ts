import { TOMBSTONE_RETENTION_MS } from '@muster/platform/store';

/** A place in the stream of health events. */
export interface Cursor {
  readonly epoch: string;
  readonly sequence: number;
  /** Whatever follows this place was stored no earlier than this, in milliseconds. */
  readonly issuedAt: number;
}

/** An id that is no cursor. A client that comes back with it broke off in a snapshot, and is told to start over. */
export const NO_CURSOR = 'none';

export const formatCursor = ({ epoch, sequence, issuedAt }: Cursor): string =>
  `${epoch}-${sequence}-${Math.floor(issuedAt).toString(36)}`;

/** Undefined if the text is no cursor of this epoch, or if removals that followed it may have been forgotten. */
export function readCursor(text: string, currentEpoch: string, now: number): Cursor | undefined {
  const [, epoch, sequence, time = ''] = /^(.+)-(\d{1,15})-([\da-z]{1,10})$/.exec(text) ?? [];
  const issuedAt = parseInt(time, 36);
  if (epoch !== currentEpoch || now - issuedAt >= TOMBSTONE_RETENTION_MS) return undefined;
  return { epoch, sequence: Number(sequence), issuedAt };
}
