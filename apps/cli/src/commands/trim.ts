import { streams } from '@muster/contracts';
import { addSettings, clean, examples, type Flags } from '@muster/platform/command';
import { readSettings, setting, wholeNumber } from '@muster/platform/runtime';
import { trimHistories } from '@muster/platform/store';
import type { Command } from 'commander';
import { storeSettings, withStore } from '../backup/store.ts';
import { print } from '../output/print.ts';
import { size } from '../output/values.ts';

const settings = {
  keep: setting(wholeNumber(1, streams.health.history), 'how many events of each workload and service stay', '16'),
};

export function define(command: Command): void {
  addSettings(command, { ...settings, ...storeSettings })
    .description(
      'Free space in the store by dropping old history for good. The present state stays. A subscriber that has yet to read what is dropped is told of the gap.',
    )
    .action(async (flags: Flags) => {
      const { keep } = readSettings(settings, flags);
      const { before, after } = await withStore(flags, 'run it again', (bus) => trimHistories(bus, keep));
      const advice = before === after && keep > 1 ? ' To free more, give a smaller --keep.' : '';
      print(clean(`Freed ${size(before - after)}; the store now holds ${size(after)}.${advice}`));
    });
  examples(command, {
    'When the store is full': 'muster trim --credentials /etc/muster/admin/credentials.json',
    'Keep only the present state': 'muster trim --keep 1',
  });
}
