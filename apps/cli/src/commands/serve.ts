import type { Command } from 'commander';
import type { Service } from '@muster/runtime';
import { addCommands, addSettings, examples, type Flags, type LazyCommand } from '../options.ts';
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
  const entries = Object.entries(services).map(([name, lazy]): [string, LazyCommand] => [
    name,
    {
      group: 'Services:',
      summary: lazy.summary,
      load: () => lazy.load().then((service) => ({ define: (own) => defineService(own, service) })),
    },
  ]);
  await addCommands(command, Object.fromEntries(entries), args);
}

function defineService(command: Command, service: Service): void {
  addSettings(command, { ...service.settings, ...service.processSettings }).action((flags: Flags) =>
    service.run(flags),
  );
  examples(command, {
    'With a flag': `muster serve ${service.name} --nats-url nats://127.0.0.1:4222`,
    'With variables': `MUSTER_NATS_URL=nats://127.0.0.1:4222 MUSTER_LOG_LEVEL=debug muster serve ${service.name}`,
  });
}
