import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '@muster/contracts';
import { MusterError, parseDuration } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Client, ObjectName } from '@muster/sdk/client';
import type { Command, Option } from 'commander';
import {
  addGatewayFlags,
  addScopeFlags,
  addWriterFlags,
  connect,
  writeOptionsOf,
  type ClientFlags,
} from '../connect.ts';
import { checkedFlag, nameFlag, outputFlag } from '../flags.ts';
import { listingOfKind } from '../listings/listing.ts';
import { LIST_FORMATS, show, type ShowFlags } from '../listings/show.ts';
import type { Selection } from '../maintenance-plan.ts';
import { complain } from '../output/print.ts';
import { ProgressLine } from '../output/progress.ts';
import { addSelectionFlags, addStartFlags, planOf, start, type StartFlags } from '../timed-selection.ts';
import { attemptEach, printOutcome } from '../writes.ts';

const { Maintenance } = kinds;
const POLL_MS = 50;

type WaitFlags = Readonly<{ wait?: boolean; timeout?: string }>;

const localityFlag = (): Option =>
  nameFlag('--locality <region/zone>', 'select those within this region, zone or subzone');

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
    .addOption(localityFlag())
    .addOption(nameFlag('--at <time>', 'start later, as in 02:00, "2030-01-05 02:00" or 8h'))
    .addOption(
      nameFlag('--min-available <number>', 'refuse to leave a service fewer instances with traffic, as in 2 or 50%'),
    )
    .option('--wait', "return once the outputs have taken them out, and the routers' connections to them have ended")
    .addOption(
      checkedFlag(
        '--deadline <duration>',
        'have the routers close the connections that remain this long after its start',
        parseDuration,
      ),
    )
    .addOption(
      checkedFlag('--timeout <duration>', 'with --wait, give up after this long; the maintenance stays', parseDuration),
    )
    .action(async (words: string[], flags: StartFlags & WaitFlags) => {
      if (flags.timeout !== undefined && !flags.wait)
        throw new MusterError('usage', '--timeout needs --wait; add that');
      const started = await start(Maintenance, words, flags);
      if (!flags.wait) return;
      const giveUpAt = performance.now() + (flags.timeout === undefined ? Infinity : parseDuration(flags.timeout));
      for (const name of started) {
        await untilDrained(connect(flags), name, giveUpAt);
        printOutcome(Maintenance, name, 'drained', flags);
      }
    });
  examples(addGatewayFlags(addWriterFlags(command)), {
    'Two workloads, for an hour': 'muster maintenance start web-1 web-2',
    'All on one host': 'muster maintenance start --agent vm-1 --for 30m --reason "new kernel"',
    'One host, safely, before it is patched':
      'muster maintenance start --agent vm-1 --min-available 50% --wait --deadline 1m',
    'A zone, tonight': 'muster maintenance start --locality eu/west-1 --at 02:00 --for 2h',
    'By labels': 'muster maintenance start -l rack=r7 --until 18:30 --name rack-r7',
  });
}

function defineEnd(command: Command): void {
  addSelectionFlags(command)
    .addOption(localityFlag())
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

async function untilDrained(client: Client, name: ObjectName, giveUpAt: number): Promise<void> {
  const line = new ProgressLine();
  try {
    for (let drain = await client.drain(name); !drain.drained; drain = await client.drain(name)) {
      const missing = `waiting for ${drain.waitingFor.join(', and for ')}`;
      if (performance.now() > giveUpAt)
        throw new MusterError('timeout', `timed out ${missing}; the maintenance ${name.name} stays`);
      line.show(() => missing);
      await sleep(POLL_MS);
    }
  } finally {
    line.end();
  }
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
