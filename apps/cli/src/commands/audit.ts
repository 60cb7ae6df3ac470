import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags, chosenNamespace, connect, type ClientFlags } from '../connect.ts';
import { outputFlag, sinceFlag, untilFlag } from '../flags.ts';
import { printPage, TIME } from '../output/pages.ts';
import { field, type Column } from '../output/table.ts';
import { textAt } from '../output/values.ts';
import { intervalOf, queryOf, type IntervalFlags } from '../times.ts';

const COLUMNS: readonly Column[] = [
  TIME,
  { title: 'WHO', cell: (entry) => textAt(entry, 'description') || textAt(entry, 'caller') },
  field('TOKEN', 'caller', { wide: true }),
  field('NAMESPACE', 'namespace'),
  field('CHANGE', 'change', { prose: true }),
];

export function define(command: Command): void {
  command
    .description('Show who changed what through the gateway, oldest first. It is kept for 90 days.')
    .addOption(sinceFlag('from this time, in place of a week ago'))
    .addOption(untilFlag())
    .addOption(outputFlag(['wide', 'json', 'yaml']))
    .action(async (flags: ClientFlags & IntervalFlags & { output?: string }) => {
      const interval = intervalOf(flags, '7d', Date.now());
      const namespace = flags.allNamespaces === true ? undefined : chosenNamespace(flags);
      const page = await connect(flags).audit({ ...queryOf(interval), namespace });
      await printPage(page, interval, { output: flags.output, columns: COLUMNS, ifEmpty: 'Nothing was changed.' });
    });
  examples(addGatewayFlags(addScopeFlags(command, 'only this namespace, in place of all')), {
    'Last night': 'muster audit --since 23:00',
    'One namespace, with the tokens': 'muster audit -n shop --since 30d -o wide',
  });
}
