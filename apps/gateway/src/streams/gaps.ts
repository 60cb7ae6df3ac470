import type { HealthEvent } from '@muster/contracts';

/** A client cannot tell a gap from `revision` alone, since a filter skips revisions too. */
export const flagged = (event: HealthEvent, gap: boolean): HealthEvent & { readonly gap?: true } =>
  gap ? { ...event, gap } : event;
