import { kinds } from '@muster/contracts';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import {
  addGatewayFlags,
  addScopeFlags,
  addWriterFlags,
  connect,
  writeOptionsOf,
  type ClientFlags,
} from '../connect.ts';
import { outputFlag } from '../flags.ts';
import { listingOfKind } from '../listings/listing.ts';
import { LIST_FORMATS, show, type ShowFlags } from '../listings/show.ts';
import type { Selection } from '../maintenance-plan.ts';
import { complain } from '../output/print.ts';
import { addSelectionFlags, addStartFlags, planOf, start, type StartFlags } from '../timed-selection.ts';
import { attemptEach, printOutcome } from '../writes.ts';

const { Maintenance } = kinds;

export function define(command: Command): void {
  command
    .description('Take workloads out of traffic for a time, even those of a host that is down.')
    .helpCommand(false);
  defineStart(command.command('start'));
  defineEnd(command.command('end'));
  defineList(command.command('list'));
  examples(command, {
    'Drain a workload for an hour': 'muster maintenance start web-1 --reason "new kernel"',
    'See what is drained': 'muster maintenance list -A',
    'Bring it back early': 'muster maintenance end web-1',
  });
}

function defineStart(command: Command): void {
  addStartFlags(command)
    .summary('start a maintenance, or move its end')
    .description('Start a maintenance of the workloads that meet all you give. Start it again to move its end.')
    .action((words: string[], flags: StartFlags) => start(Maintenance, words, flags));
  examples(addGatewayFlags(addWriterFlags(command)), {
    'Two workloads, for an hour': 'muster maintenance start web-1 web-2',
    'All on one host': 'muster maintenance start --agent vm-1 --for 30m --reason "new kernel"',
    'By labels': 'muster maintenance start -l rack=r7 --until 18:30 --name rack-r7',
  });
}

function defineEnd(command: Command): void {
  addSelectionFlags(command)
    .summary('end a maintenance now')
    .description('End a maintenance now. Give its name, or the selection that it was started with.')
    .argument('[names...]', 'names of maintenances, or of workloads that were given to start')
    .action(end);
  examples(addGatewayFlags(addWriterFlags(command)), {
    'By name': 'muster maintenance end rack-r7',
    'As it was started': 'muster maintenance end --agent vm-1',
  });
}

function defineList(command: Command): void {
  addScopeFlags(command)
    .summary('list maintenances')
    .description('List maintenances.')
    .addOption(outputFlag(LIST_FORMATS))
    .action((flags: ShowFlags) => show([{ listing: listingOfKind(Maintenance), names: [] }], flags));
  examples(addGatewayFlags(command), { 'In all namespaces': 'muster maintenance list -A' });
}

async function end(words: readonly string[], flags: ClientFlags & Selection): Promise<void> {
  const client = connect(flags);
  const options = writeOptionsOf(flags);
  const { namespace, plans } = planOf(words, flags);
  for await (const attempt of attemptEach(plans, ({ name }) =>
    client.delete(Maintenance, { namespace, name }, options),
  )) {
    if ('result' in attempt) printOutcome(Maintenance, { namespace, name: attempt.item.name }, 'ended', flags);
    else if (attempt.error.code !== 'not-found') complain(attempt.error.message);
    else
      complain(
        `there is no Maintenance ${namespace}/${attempt.item.name}; "muster maintenance list" shows their names`,
      );
  }
}
