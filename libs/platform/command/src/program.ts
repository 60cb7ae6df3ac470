import { MusterError, systemCodeOf } from '@muster/contracts/core';
import { Command, CommanderError } from 'commander';
import { version } from '../../../../package.json';
import { addCommands, examples, type LazyCommand } from './options.ts';
import { cleanLines } from './text.ts';

export type Commands = Readonly<Record<string, LazyCommand>>;
type Examples = Readonly<Record<string, string>>;

const WRONG_USAGE = 2;

/** kubectl takes these in front of the command too. */
export const LEADING_FLAGS = new Set(['-n', '--namespace', '--url', '--token']);

function commandFirst(args: readonly string[]): readonly string[] {
  let at = 0;
  while (LEADING_FLAGS.has(args[at]?.split('=')[0] ?? '')) at += args[at]?.includes('=') === true ? 1 : 2;
  return [...args.slice(at), ...args.slice(0, at)];
}

/** The root of the tree, with no commands yet. */
export function createProgram(): Command {
  return new Command('muster')
    .description('Muster keeps the roll of a mixed fleet: what exists, and whether it is healthy.')
    .version(version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show help')
    .commandsGroup('Help:')
    .helpCommand('help [command]', 'show help for a command')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (message, write) => write(cleanLines(message)) })
    .showHelpAfterError('Add --help to see the usage.')
    .enablePositionalOptions()
    .exitOverride();
}

async function run(commands: Commands, shown: Examples, args: readonly string[]): Promise<void> {
  const program = examples(createProgram(), shown);
  await addCommands(program, commands, args);
  await program.parseAsync(args, { from: 'user' });
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE;
  if (!(error instanceof MusterError)) {
    console.error(error);
    return 1;
  }
  process.stderr.write(`error: ${cleanLines(error.message)}\n`);
  return error.code === 'usage' ? WRONG_USAGE : 1;
}

/** Runs this process's command line, and exits. */
export async function runProgram(commands: Commands, shown: Examples): Promise<never> {
  const streams = [process.stdout, process.stderr];
  for (const stream of streams) {
    stream.on('error', (error: Error) => {
      // A reader that has seen enough, such as `head`, is no failure.
      if (systemCodeOf(error) !== 'EPIPE') process.exit(report(new MusterError('internal', error.message)));
    });
  }

  const args = commandFirst(process.argv.slice(2));
  await run(commands, shown, args).catch((error: unknown) => (process.exitCode = report(error)));
  // Exiting drops what a pipe has not taken yet; not exiting would wait for idle connections.
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  process.exit();
}
