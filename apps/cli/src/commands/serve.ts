import { addCommands, defineServiceCommand, examples, type LazyCommand } from '@muster/platform/command';
import type { Command } from 'commander';
import { services, type LazyService } from '../services.ts';

const serviceCommand = (lazy: LazyService): LazyCommand => ({
  group: 'Services:',
  summary: lazy.summary,
  load: () => lazy.load().then((service) => ({ define: (command) => defineServiceCommand(command, service) })),
});

const severalCommand = (list: string): LazyCommand => ({
  group: 'In one process:',
  summary: 'runs every service but the bridges; a list with commas runs those that it names',
  load: () =>
    import('../serve/several.ts').then(({ defineSeveral }) => ({ define: (own) => defineSeveral(own, list) })),
});

export async function define(command: Command, args: readonly string[]): Promise<void> {
  command
    .usage('<service>[,<service>...] [options]')
    .description('Run one service, or several in one process. Further copies stand by, or share the work.')
    .helpCommand(false);
  examples(command, {
    "List a service's flags": 'muster serve registration --help',
    'Run the gateway': 'muster serve gateway --nats-url nats://127.0.0.1:4222',
    'Run the whole control plane': 'muster serve all --credentials /etc/muster/server',
  });
  const entries = Object.entries(services).map(([name, lazy]) => [name, serviceCommand(lazy)] as const);
  const lists = ['all', ...args.slice(0, 1).filter((word) => word.includes(','))];
  const several = lists.map((list) => [list, severalCommand(list)] as const);
  await addCommands(command, Object.fromEntries([...entries, ...several]), args);
}
