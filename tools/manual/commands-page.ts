import type { Command, Option } from 'commander';
import { allListings } from '../../apps/cli/src/listings/listing.ts';
import type { NamedCommand } from './command-tree.ts';
import { flagTable } from './flags.ts';
import { capitalised, code, linkTo, page, plain, table } from './markdown.ts';

const GATEWAY_FLAGS = 'Flags for the gateway';

const isForGateway = (option: Option): boolean => option.helpGroupHeading === 'Gateway:';

export function commandsPage(all: readonly NamedCommand[]): string {
  const shown = all.filter(({ words }) => words.length === 1 || words[0] !== 'serve');
  const contents = shown
    .filter(({ words }) => words.length === 1)
    .map(({ command }) => [linkTo(command.name(), code(command.name())), capitalised(plain(command.summary()))]);
  const forGateway = shown.map(({ command }) => command.options.filter(isForGateway)).find(({ length }) => length > 0);
  const kinds = allListings.map(({ plural, shortNames }) => [code(plural), shortNames.map(code).join(', ')]);
  return page([
    '# Commands',
    '[The command line](../command-line.md) has the rules that they share, and [Settings](settings.md) the flags of ' +
      'each service.',
    table(['Command', 'Does'], contents),
    `## ${GATEWAY_FLAGS}`,
    flagTable(forGateway ?? []),
    '## Kinds',
    'A kind may also be singular, and in any case. Only `get` takes `health` and `services`.',
    table(['Kind', 'Also'], kinds),
    ...shown.flatMap(sectionOf),
  ]);
}

function sectionOf({ words, command }: NamedCommand): string[] {
  const usage = code(['muster', ...words, command.usage()].join(' '));
  const described = command.registeredArguments.filter(({ description }) => description !== '');
  const alsoTakes = command.options.some(isForGateway) ? ` It takes the ${linkTo(GATEWAY_FLAGS.toLowerCase())}.` : '';
  return [
    `${words.length === 1 ? '##' : '###'} ${words.join(' ')}`,
    `Usage: ${usage}`,
    plain(command.description()) + alsoTakes,
    described.map((argument) => `- ${code(argument.name())}: ${plain(argument.description)}`).join('\n'),
    flagTable(command.options.filter((option) => !isForGateway(option))),
    // A group's examples are those of its subcommands.
    command.commands.length > 0 && command.options.length === 0 ? '' : examplesOf(command),
  ];
}

function examplesOf(command: Command): string {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const [, examples = ''] = help.split('\nExamples:\n');
  const lines = examples.split('\n').filter((line) => line !== '');
  return ['```sh', ...lines.map((line) => line.trim()), '```'].join('\n');
}
