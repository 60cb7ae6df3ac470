import { addCommands, createProgram, LEADING_FLAGS, offeredFor, type Commands } from '@muster/platform/command';
import { Command, Option, type Argument } from 'commander';

/** `word` replaces the whole of the word that is being typed. */
type Candidate = Readonly<{ word: string; description: string }>;

/** Paths are left to the shell, which knows how to quote them. */
export type Suggestion = 'files' | readonly Candidate[];

interface Place {
  readonly command: Command;
  /** How many arguments it has been given. */
  readonly given: number;
  /** The flag whose value comes next. */
  readonly flag: Option | undefined;
}

const flagsOf = (command: Command): Option[] => command.createHelp().visibleOptions(command);

const findFlag = (command: Command, word: string): Option | undefined =>
  flagsOf(command).find(({ long, short }) => word === long || word === short) ??
  (command.parent === null && LEADING_FLAGS.has(word) ? new Option(`${word} <value>`) : undefined);

/** Follows the finished words down the tree of commands. */
function placeAfter(program: Command, words: readonly string[]): Place {
  let place: Place = { command: program, given: 0, flag: undefined };
  for (const word of words) {
    const { command, given, flag } = place;
    const child = given === 0 ? command.commands.find((candidate) => candidate.name() === word) : undefined;
    if (flag) place = { command, given, flag: undefined };
    else if (word.startsWith('-')) {
      const named = findFlag(command, word);
      place = { command, given, flag: named?.required ? named : undefined };
    } else if (child) place = { command: child, given: 0, flag: undefined };
    else if (word !== 'help' || command !== program) place = { command, given: given + 1, flag: undefined };
  }
  return place;
}

function valuesOf(slot: Option | Argument, typed: string, before = ''): Suggestion {
  const placeholder = slot instanceof Option ? slot.flags : `<${slot.name()}>`;
  if (/<(file|folder|path)/.test(placeholder)) return 'files';
  const earlierItems = typed.slice(0, typed.lastIndexOf(',') + 1);
  return offeredFor(slot).map((word) => ({ word: before + earlierItems + word, description: '' }));
}

function candidatesAt({ command, given, flag }: Place, typed: string): Suggestion {
  if (flag) return valuesOf(flag, typed);
  const [, name = '', value = ''] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
  const joined = name === '' ? undefined : findFlag(command, name);
  if (joined) return valuesOf(joined, value, `${name}=`);
  if (typed.startsWith('-')) {
    return flagsOf(command).flatMap(({ long, description }) => (long === undefined ? [] : { word: long, description }));
  }
  const help = command.createHelp();
  const children = given === 0 ? help.visibleCommands(command) : [];
  const argument = command.registeredArguments[given];
  if (children.length === 0) return argument ? valuesOf(argument, typed) : [];
  return children.map((child) => ({ word: child.name(), description: help.subcommandDescription(child) }));
}

/** `words` are those after `muster`, up to the cursor; the last, which may be empty, is the one to complete. */
export async function suggest(commands: Commands, words: readonly string[]): Promise<Suggestion> {
  const [finished, typed = ''] = [words.slice(0, -1), words.at(-1)];
  const program = createProgram();
  await addCommands(program, commands, finished);
  const candidates = candidatesAt(placeAfter(program, finished), typed);
  return candidates === 'files' ? candidates : candidates.filter(({ word }) => word.startsWith(typed));
}
