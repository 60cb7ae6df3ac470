import type { Option } from 'commander';
import type { NamedCommand } from './command-tree.ts';
import { flagTable, rowOf } from './flags.ts';
import { linkTo, page, plain } from './markdown.ts';

export function settingsPage(all: readonly NamedCommand[]): string {
  const served = all.filter(({ words }) => words.length === 2 && words[0] === 'serve').map(({ command }) => command);
  const services = served.filter((command) => command.name() !== 'all');
  const has = (options: readonly Option[], option: Option): boolean =>
    options.some((other) => rowOf(other).join() === rowOf(option).join());
  const isShared = (option: Option): boolean => services.every(({ options }) => has(options, option));
  return page([
    '# Settings',
    'These are the flags and variables of `muster serve SERVICE`. Those of [`muster agent`](commands.md#agent) and ' +
      '[`muster dev`](commands.md#dev) are with the commands.',
    services.map((service) => linkTo(service.name())).join(' · '),
    '## Every service',
    flagTable(services[0]?.options.filter(isShared) ?? []),
    '## Several in one process',
    '`muster serve all`, and a list such as `registration,gateway`, take the flags of their services, with these differences.',
    flagTable(
      served.flatMap(({ options }) => options).filter((own) => !services.some(({ options }) => has(options, own))),
    ),
    ...services.flatMap((service) => [
      `## ${service.name()}`,
      plain(service.description()),
      flagTable(service.options.filter((option) => !isShared(option))),
    ]),
  ]);
}
