import { restore, verify } from '@muster/platform/backup';
import { addSettings, clean, examples, type Flags } from '@muster/platform/command';
import { busSettings } from '@muster/platform/nats';
import { Option, type Command } from 'commander';
import { describeAmounts, progress } from '../backup/progress.ts';
import { storeSettings, withStore } from '../backup/store.ts';
import { print, tell } from '../output/print.ts';

export function define(command: Command): void {
  command
    .description('Fill an empty store from a backup, and pause repairs. The services may be running.')
    .argument('<file>', 'a file from "muster backup"')
    .option('--verify', 'only check the file; it needs no NATS')
    .option('--replace', 'discard what the store holds')
    .addOption(
      new Option(
        '--tokens <choice>',
        'what to do with tokens that a lost store may have revoked since the backup: keep or drop',
      ).choices(['keep', 'drop']),
    )
    .action(run);
  examples(addSettings(command, { ...storeSettings, replicas: busSettings.replicas }), {
    'Check a backup': 'muster restore muster.backup --verify',
    'With credentials': 'muster restore muster.backup --credentials /etc/muster/admin/credentials.json',
  });
}

async function run(file: string, flags: Flags): Promise<void> {
  const contents = await verify(file);
  const { created, version, subscriptions } = contents.header;
  const amounts = describeAmounts(contents.records, subscriptions.length);
  print(clean(`${file} is sound: ${amounts}, taken at ${created} by Muster ${version}.`));
  if (flags.verify === true) return;
  const ifStopped = 'run it again, since the services keep out of a store that a restore has begun on';
  const { address, droppedTokens } = await withStore(flags, ifStopped, async (bus) => {
    const outcome = await restore(bus, contents, {
      replace: flags.replace === true,
      tokens: flags.tokens as 'keep' | 'drop' | undefined,
      onWait: () => tell('Waiting for the services to stand down.'),
      onProgress: progress('Writing'),
    });
    return { ...outcome, address: bus.address };
  });
  print([
    clean(`Restored it to ${address}.`),
    ...(droppedTokens === 0
      ? []
      : [
          `Tokens left out, since they may have been revoked after the backup: ${droppedTokens}. ` +
            'Make new ones, or restore again with "--replace --tokens keep".',
        ]),
    'Repairs are paused. Once "muster get health -A" is up to date, run "muster repairs resume".',
  ]);
}
