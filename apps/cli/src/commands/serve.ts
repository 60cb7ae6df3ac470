import { addCommands, defineServiceCommand, examples, type LazyCommand } from '@muster/platform/command';
import type { Command } from 'commander';
import { services, type LazyService } from '../services.ts';

const serviceCommand = (lazy: LazyService): LazyCommand => ({
  group: 'Services:',
  summary: lazy.summary,
  load: () => lazy.load().then((service) => ({ define: (command) => defineServiceCommand(command, service) })),
});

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
