import type { Service } from '@muster/platform/runtime';
import type { Command } from 'commander';
import { addSettings, examples, type Flags } from './options.ts';
import { runProgram } from './program.ts';

/** Makes a command `muster serve NAME`. */
export function defineServiceCommand(command: Command, service: Service): void {
  addSettings(command, { ...service.settings, ...service.processSettings }).action((flags: Flags) =>
    service.run(flags),
  );
  examples(command, {
    'With a flag': `muster serve ${service.name} --nats-url nats://127.0.0.1:4222`,
    'With variables': `MUSTER_NATS_URL=nats://127.0.0.1:4222 MUSTER_LOG_LEVEL=debug muster serve ${service.name}`,
  });
}

/** The `muster` of a service that is built alone. It has one command: `serve` with that service. */
export function serveOnly(service: Service): Promise<never> {
  const summary = `run the ${service.name} service, which is all that this image holds`;
  const define = (serve: Command): void =>
    defineServiceCommand(
      serve.helpCommand(false).command(service.name).summary(summary).helpGroup('Services:'),
      service,
    );
  return runProgram(
    { serve: { group: 'Commands:', summary, load: () => Promise.resolve({ define }) } },
    { "List the service's flags": `muster serve ${service.name} --help` },
  );
}
