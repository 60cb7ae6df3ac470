import { flagOf, variableOf, type Flags, type Setting } from '@muster/platform/runtime/settings';
import { Option, type Command } from 'commander';
import { offer } from './offers.ts';

export type { Flags };

export interface LazyCommand {
  readonly summary: string;
  /** The heading that it is listed under. */
  readonly group: string;
  /** `define` gives the command its arguments, flags and action. `args` are the words after its name. */
  load(): Promise<{ define(command: Command, args: readonly string[]): Promise<void> | void }>;
}

/** Lists all the commands, but loads only the one that `args` name, so that none pays for the code of another. */
export async function addCommands(
  parent: Command,
  commands: Readonly<Record<string, LazyCommand>>,
  args: readonly string[],
): Promise<void> {
  const at = args.findIndex((word) => Object.hasOwn(commands, word));
  for (const [name, lazy] of Object.entries(commands)) {
    const { summary, group } = lazy;
    const sentence = `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`;
    // Named afterwards, or what follows a space in a list of services would be taken for an argument.
    const command = parent.command('_').name(name).summary(summary).description(sentence).helpGroup(group);
    if (name === args[at]) await (await lazy.load()).define(command, args.slice(at + 1));
  }
}

/** Adds a flag for each setting. Variables and defaults are only shown here: `readSettings` applies them. */
export function addSettings(
  command: Command,
  settings: Readonly<Record<string, Setting<unknown>>>,
  letters: Readonly<Record<string, string>> = {},
): Command {
  for (const [name, { format, description, fallback, foreignVariable }] of Object.entries(settings)) {
    const short = name in letters ? `-${letters[name]}, ` : '';
    const value = format.placeholder === undefined ? '' : ` <${format.placeholder}>`;
    const isOff = fallback === undefined || fallback === '' || (value === '' && fallback === 'false');
    const shown = isOff ? '' : `default: ${fallback}, `;
    const variables = variableOf(name) + (foreignVariable === undefined ? '' : ` or ${foreignVariable}`);
    const option = new Option(`${short}${flagOf(name)}${value}`, `${description} (${shown}env: ${variables})`);
    if (format.isList) option.argParser((given, earlier?: string) => (earlier ? `${earlier},${given}` : given));
    command.addOption(offer(option, format.words ?? []));
  }
  return command;
}

/** Ends the command's help with command lines, each under what it does. */
export function examples(command: Command, lines: Readonly<Record<string, string>>): Command {
  const blocks = Object.entries(lines).map(([what, line]) => `  # ${what}\n  ${line}`);
  return command.addHelpText('after', `\nExamples:\n${blocks.join('\n\n')}`);
}
