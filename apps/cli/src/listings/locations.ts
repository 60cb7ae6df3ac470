import type { Explanation } from '@muster/sdk/client';
import { indent } from '../output/outline.ts';
import { field, TextTable } from '../output/table.ts';

const COLUMNS = [
  field('LOCATION', 'location'),
  field('CHECK', 'check'),
  field('RESULT', 'status', { coloured: true }),
  field('MESSAGE', 'message', { prose: true }),
];

/** What each prober has found. */
export const locationLines = ({ results }: NonNullable<Explanation['probing']>): string[] =>
  results.length === 0 ? [] : indent(new TextTable(COLUMNS).render(results));
