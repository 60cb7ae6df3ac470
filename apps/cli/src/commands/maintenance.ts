import { API_VERSION, kinds } from '@muster/contracts';
import { formatTime, MusterError, parseDuration } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Client } from '@muster/sdk/client';
import { Option, type Command } from 'commander';
import {
  addGatewayFlags,
  addNamespaceFlag,
  addScopeFlags,
  addWriterFlags,
  connect,
  namespaceOf,
  writeOptionsOf,
  type ClientFlags,
} from '../connect.ts';
import { checkedFlag, nameFlag, outputFlag, selectorFlag } from '../flags.ts';
import { selectionOf } from '../listings/columns.ts';
import { listingOfKind } from '../listings/listing.ts';
import { LIST_FORMATS, show, type ShowFlags } from '../listings/show.ts';
import { workloadNamed } from '../listings/targets.ts';
import { endOf, planMaintenances, type Planned, type Selection } from '../maintenance-plan.ts';
import { complain, count, tell } from '../output/print.ts';
import { attemptEach, printOutcome } from '../writes.ts';

type StartFlags = ClientFlags & Selection & Readonly<{ for?: string; until?: string; reason?: string }>;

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

const addSelectionFlags = (command: Command): Command =>
  addNamespaceFlag(command)
    .addOption(selectorFlag())
    .addOption(nameFlag('--service <name>', "select this service's workloads"))
    .addOption(nameFlag('--agent <name>', 'select those that this agent reports for'));

function defineStart(command: Command): void {
  addSelectionFlags(command)
    .summary('start a maintenance, or move its end')
    .description('Start a maintenance of the workloads that meet all you give. Start it again to move its end.')
    .argument('[workloads...]', 'select these workloads')
    .addOption(checkedFlag('--for <duration>', 'how long it lasts (default: 1h)', parseDuration).conflicts('until'))
    .addOption(new Option('--until <time>', 'when it ends, as in 18:30 or 2030-01-05T10:00:00Z'))
    .option('--reason <text>', 'why, for people')
    .addOption(nameFlag('--name <name>', 'its name, in place of one made from what it selects'))
    .action(start);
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

function planOf(words: readonly string[], flags: ClientFlags & Selection): { namespace: string; plans: Planned[] } {
  const workloads = words.map((word) => workloadNamed(word, flags));
  const [namespace = namespaceOf(flags), another] = new Set(workloads.map((workload) => workload.namespace));
  if (another !== undefined) throw new MusterError('usage', 'a maintenance covers one namespace; give each by itself');
  const names = workloads.map(({ name }) => name);
  const plans = planMaintenances(names, flags);
  if (plans.length === 0) throw new MusterError('usage', 'say which: give names, -l, --service or --agent');
  return { namespace, plans };
}

async function start(words: readonly string[], flags: StartFlags): Promise<void> {
  const client = connect(flags);
  const options = writeOptionsOf(flags);
  const { namespace, plans } = planOf(words, flags);
  const now = Date.now();
  const until = formatTime(endOf(flags, now));

  const running = (await client.list(Maintenance, { namespace })).filter(
    ({ spec }) => typeof spec.until !== 'string' || Date.parse(spec.until) > now,
  );
  const byName = new Map(running.map((maintenance) => [maintenance.metadata.name, maintenance]));
  const starts = plans.map((plan) => {
    const current = byName.get(plan.name);
    // Replacing it would put its workloads back into traffic, unasked.
    if (current !== undefined && selectionOf(current) !== selectionOf(plan)) {
      const cause = `the Maintenance ${namespace}/${plan.name} already selects ${selectionOf(current)}`;
      throw new MusterError('conflict', `${cause}; end it first, or choose another --name`);
    }
    const metadata = { ...current?.metadata, namespace, name: plan.name, resourceVersion: undefined };
    const spec = { ...plan.spec, reason: flags.reason ?? current?.spec.reason, until };
    return { plan, isRunning: current !== undefined, metadata, spec };
  });

  const attempts = attemptEach(starts, async ({ plan, metadata, spec }) => {
    const selected = await selectedBy(client, namespace, plan, flags);
    await client.apply(
      Maintenance,
      metadata,
      { apiVersion: API_VERSION, kind: Maintenance.name, metadata, spec },
      options,
    );
    return selected;
  });
  for await (const attempt of attempts) {
    if ('error' in attempt) {
      complain(attempt.error.message);
      continue;
    }
    const { item, result: selected } = attempt;
    const outcome = `${item.isRunning ? 'updated' : 'started'}: ${count(selected.size, 'workload')} until ${until}`;
    printOutcome(Maintenance, item.metadata, outcome, flags);
    const missed = item.plan.spec.workloads?.filter((name) => !selected.has(name)) ?? [];
    if (missed.length > 0 || selected.size === 0) {
      tell(`warning: no workload in namespace ${namespace} matches ${missed.join(',') || selectionOf(item.plan)} yet`);
    }
  }
}

/** The names of the workloads that it selects now, so that a slip of the fingers shows before a host is shut down. */
async function selectedBy(
  client: Client,
  namespace: string,
  { spec }: Planned,
  flags: Selection,
): Promise<Set<string>> {
  const { workloads, service, agent } = spec;
  const workload = workloads?.length === 1 ? workloads[0] : undefined;
  const events = await client.health({ namespace, workload, service, agent, labelSelector: flags.selector });
  const names = new Set(events.map((event) => event.workload));
  return workloads ? new Set(workloads.filter((name) => names.has(name))) : names;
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
