import type { Page } from '@muster/sdk/client';
import { describeInterval, localTime, type intervalOf } from '../times.ts';
import { print, printData, tell } from './print.ts';
import { TextTable, type Column } from './table.ts';
import { textAt } from './values.ts';

export const TIME: Column = { title: 'TIME', cell: (item) => localTime(Date.parse(textAt(item, 'time'))) };

type Layout = Readonly<{ output?: string; columns: readonly Column[]; ifEmpty: string }>;

/** Prints what is known of a stretch of the past, and says which stretch and which zone that is. */
export async function printPage(
  page: Page<object>,
  interval: ReturnType<typeof intervalOf>,
  { output, columns, ifEmpty }: Layout,
): Promise<void> {
  const { items, next } = page;
  if (output === 'json' || output === 'yaml') await printData(output, { items, next });
  else if (items.length === 0) tell(`${ifEmpty} ${describeInterval(interval)}`);
  else print([...new TextTable(columns, { wide: output === 'wide' }).render(items), '', describeInterval(interval)]);
  if (next !== undefined) tell(`warning: these are only the first ${items.length}; go on with --since ${next}`);
}
