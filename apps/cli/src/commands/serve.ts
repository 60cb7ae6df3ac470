import type { Command } from 'commander';
import { addCommands, examples } from '../options.ts';
import { serviceCommand } from '../service-command.ts';
import { services } from '../services.ts';

export async function define(command: Command, args: readonly string[]): Promise<void> {
  command
    .usage('<service> [options]')
    .description('Run one service. Further copies of it stand by, or share the work.')
    .helpCommand(false);
  examples(command, {
    "List a service's flags": 'muster serve registration --help',
    'Run the gateway': 'muster serve gateway --nats-url nats://127.0.0.1:4222',
  });
  const entries = Object.entries(services).map(([name, lazy]) => [name, serviceCommand(lazy)] as const);
  await addCommands(command, Object.fromEntries(entries), args);
}
