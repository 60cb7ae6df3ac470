import { addCommands, type LazyCommand } from './options.ts';
import { runProgram } from './program.ts';
import { serviceCommand } from './service-command.ts';
import type { LazyService } from './services.ts';

/** The `muster` of a service's image, which has one command: `serve` with that service. */
export function serveOnly(name: string, service: LazyService): Promise<never> {
  const serve: LazyCommand = {
    group: 'Commands:',
    summary: `run the ${name} service, which is all that this image holds`,
    load: () =>
      Promise.resolve({
        define: (command, args) => addCommands(command.helpCommand(false), { [name]: serviceCommand(service) }, args),
      }),
  };
  return runProgram({ serve }, { "List the service's flags": `muster serve ${name} --help` });
}
