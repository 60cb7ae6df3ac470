import { backUp } from '@muster/platform/backup';
import { addSettings, clean, examples, type Flags } from '@muster/platform/command';
import type { Command } from 'commander';
import { describeAmounts, progress } from '../backup/progress.ts';
import { storeSettings, withStore } from '../backup/store.ts';
import { print } from '../output/print.ts';

export function define(command: Command): void {
  const version = command.parent?.version() ?? '';
  addSettings(command, storeSettings)
    .description('Write all stored data to one file, while Muster runs. The file holds secrets.')
    .argument('<file>', 'where to write; an earlier backup there is replaced once the new one is whole')
    .action(async (file: string, flags: Flags) => {
      const summary = await withStore(flags, 'no file was written', async (bus) => {
        const { records, subscriptions } = await backUp(bus, file, { version, onProgress: progress('Reading') });
        return `Wrote ${describeAmounts(records, subscriptions)} from ${bus.address} to ${file}.`;
      });
      print(clean(summary));
    });
  examples(command, {
    'Of "muster dev"': 'muster backup muster.backup',
    'With credentials': 'muster backup muster.backup --credentials /etc/muster/admin/credentials.json',
  });
}
