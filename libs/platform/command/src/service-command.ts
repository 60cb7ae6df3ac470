import type { Service } from '@muster/platform/runtime';
import type { Command } from 'commander';
import { addSettings, examples, type Flags, type LazyCommand } from './options.ts';
import type { LazyService } from './services.ts';

export const serviceCommand = (lazy: LazyService): LazyCommand => ({
  group: 'Services:',
  summary: lazy.summary,
  load: () => lazy.load().then((service) => ({ define: (command) => defineService(command, service) })),
});

function defineService(command: Command, service: Service): void {
  addSettings(command, { ...service.settings, ...service.processSettings }).action((flags: Flags) =>
    service.run(flags),
  );
  examples(command, {
    'With a flag': `muster serve ${service.name} --nats-url nats://127.0.0.1:4222`,
    'With variables': `MUSTER_NATS_URL=nats://127.0.0.1:4222 MUSTER_LOG_LEVEL=debug muster serve ${service.name}`,
  });
}
