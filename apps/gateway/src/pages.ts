import type { Page } from '@muster/sdk/client/types';

export const MOST_ENTRIES = 10_000;

/** The entries must be in the order of their times. */
export const pageOf = <Entry extends Readonly<{ time: string }>>(entries: readonly Entry[]): Page<Entry> => ({
  items: entries.slice(0, MOST_ENTRIES),
  next: entries[MOST_ENTRIES]?.time,
});
