import { SECOND } from '@muster/contracts/core';

/** A Date header has whole seconds, and takes a moment to arrive. */
const TOLERANCE_MS = 1.5 * SECOND;

let offsetMs = 0;

/** The time by the gateway's clock, since the browser's may be off. */
export const now = (): number => Date.now() + offsetMs;

export function setClockBy({ headers }: Response): void {
  const lagMs = Date.parse(headers.get('Date') ?? '') + SECOND / 2 - now();
  if (Math.abs(lagMs) > TOLERANCE_MS) offsetMs += lagMs;
}
