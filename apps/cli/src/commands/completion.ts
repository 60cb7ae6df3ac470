import { examples, type Commands } from '@muster/platform/command';
import type { Command } from 'commander';
import { FILES, SHELLS } from '../completion/scripts.ts';
import { suggest } from '../completion/suggest.ts';
import { print } from '../output/print.ts';

export function define(command: Command, commands: Commands): void {
  command
    .usage('<shell>')
    .description('Print a script with which a shell completes commands, flags and their values.')
    .helpCommand(false);
  examples(command, { 'In this bash, from now on': 'eval "$(muster completion bash)"' });

  for (const [shell, { script, setUp }] of Object.entries(SHELLS)) {
    const printing = command
      .command(shell)
      .summary(`print the script for ${shell}`)
      .description(`Print the script for ${shell}.${shell === 'zsh' ? ' Load it after compinit.' : ''}`)
      .action(() => print(script));
    examples(printing, { 'For every new shell': setUp });
  }

  const suggesting = command
    .command('suggest')
    .summary('list what a word may become; the scripts call this')
    .description(`List what the last word may become, each with a tab and a description, or "${FILES}" for a path.`)
    .argument('[words...]', 'the words after "muster", up to the cursor')
    .action(async (words: string[]) => {
      const found = await suggest(commands, words);
      print(found === 'files' ? FILES : found.map(({ word, description }) => `${word}\t${description}`));
    });
  examples(suggesting, { 'The flags of one command': 'muster completion suggest -- get --' });
}
