import { SECOND } from '@muster/contracts/core';
import { formatShare } from '@muster/domain/history';
import { examples } from '@muster/platform/command';
import type { AvailabilityReport } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags, connect, scopeOf, type ClientFlags } from '../connect.ts';
import { outputFlag, sinceFlag, untilFlag } from '../flags.ts';
import { asText, csvLine } from '../output/csv.ts';
import { printPage } from '../output/pages.ts';
import { print } from '../output/print.ts';
import { field, type Column } from '../output/table.ts';
import { span, textAt, valueAt } from '../output/values.ts';
import { intervalOf, localTime, queryOf, type IntervalFlags } from '../times.ts';

const FIGURES = [
  ...['from', 'to', 'availability', 'upSeconds', 'downSeconds', 'unknownSeconds', 'outages'],
  ...['meanRecoverySeconds', 'objective', 'budgetLeftSeconds'],
] as const satisfies (keyof AvailabilityReport)[];

const figure = (title: string, path: string, show: (value: number) => string): Column => ({
  title,
  cell: (item) => {
    const value = valueAt(item, path);
    return typeof value === 'number' ? show(value) : '';
  },
});

const length = (seconds: number): string =>
  seconds > 0 && seconds < 1 ? `${Math.round(seconds * SECOND)}ms` : span(seconds * SECOND);

const COLUMNS: readonly Column[] = [
  field('SERVICE', 'service'),
  figure('AVAILABLE', 'availability', formatShare),
  figure('DOWN', 'downSeconds', length),
  figure('UNKNOWN', 'unknownSeconds', length),
  field('OUTAGES', 'outages'),
  figure('MEAN RECOVERY', 'meanRecoverySeconds', length),
  figure('OBJECTIVE', 'objective', formatShare),
  figure('BUDGET LEFT', 'budgetLeftSeconds', (seconds) => `${seconds < 0 ? '-' : ''}${length(Math.abs(seconds))}`),
  { title: 'SINCE', cell: (item) => localTime(Date.parse(textAt(item, 'from'))).slice(0, -':00.000'.length) },
];

export function define(command: Command): void {
  command
    .description(
      'Show for how much of the time each service had its minHealthy. Time in which Muster did not know is shown apart.',
    )
    .argument('[service]', 'only this one')
    .addOption(sinceFlag('from this time, in place of 30 days ago'))
    .addOption(untilFlag())
    .addOption(outputFlag(['json', 'yaml', 'csv']))
    .action(availability);
  examples(addGatewayFlags(addScopeFlags(command)), {
    'One service': 'muster availability web --since 30d',
    'A month of all, for a spreadsheet': 'muster availability -A --since 2026-01-01 --until 2026-02-01 -o csv',
  });
}

async function availability(
  service: string | undefined,
  flags: ClientFlags & IntervalFlags & { output?: string },
): Promise<void> {
  const { output } = flags;
  const [interval, namespace] = [intervalOf(flags, '30d', Date.now()), scopeOf(flags)];
  const items = await connect(flags).availability({ ...queryOf(interval), namespace, service });
  if (output === 'csv') {
    const rows = items.map((item) => [
      asText(item.namespace),
      asText(item.service),
      ...FIGURES.map((name) => item[name]),
    ]);
    return print([['namespace', 'service', ...FIGURES], ...rows].map(csvLine));
  }
  const columns = namespace === undefined ? [field('NAMESPACE', 'namespace'), ...COLUMNS] : COLUMNS;
  const ifEmpty = `${service ?? 'No service'} has ${service ? 'no' : 'a'} record; one begins when a service is first up while incidents runs.`;
  await printPage({ items }, interval, { output, columns, ifEmpty });
}
