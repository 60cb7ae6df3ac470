import { setFlagsFromString } from 'node:v8';
import { addCommands, createProgram } from '@muster/platform/command';
import type { Command } from 'commander';
import { commands } from '../../apps/cli/src/commands.ts';

/** `muster` as it is defined when these words are typed after it. It throws where it would exit, and prints nothing. */
export async function programFor(words: readonly string[]): Promise<Command> {
  const silence = (): void => undefined;
  const program = createProgram().configureOutput({ writeOut: silence, writeErr: silence });
  await addCommands(program, commands, words);
  // Defining `agent` turns the optimising compiler off, and `dev` tightens the heap, which would slow every later test.
  setFlagsFromString('--turbofan --heap-growing-percent=0');
  return program;
}

export interface NamedCommand {
  /** Those after `muster`. */
  readonly words: readonly string[];
  readonly command: Command;
}

/** Every command below these words, each before its own subcommands. */
export async function commandsBelow(words: readonly string[]): Promise<NamedCommand[]> {
  const found: NamedCommand[] = [];
  for (const child of (await commandAt(words)).commands) {
    const path = [...words, child.name()];
    found.push({ words: path, command: await commandAt(path) }, ...(await commandsBelow(path)));
  }
  return found;
}

async function commandAt(words: readonly string[]): Promise<Command> {
  let command = await programFor(words);
  for (const word of words) command = command.commands.find((child) => child.name() === word) ?? command;
  return command;
}
