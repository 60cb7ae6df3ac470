import { hasCode, parseDuration } from '@muster/contracts/core';
import { clean, examples } from '@muster/platform/command';
import type { SubscriptionSpec } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, chosenNamespace, connect, type ClientFlags } from '../connect.ts';
import { checkedFlag, nameFlag, outputFlag, sinceFlag } from '../flags.ts';
import { complain, print, printData, tell } from '../output/print.ts';
import { ageField, field, TextTable, type Column } from '../output/table.ts';
import { textAt } from '../output/values.ts';
import { sinceOf } from '../times.ts';

const filterField = (title: string, path: string): Column => ({
  title,
  cell: (item) => textAt(item, path) || '*',
});

const COLUMNS = [
  filterField('NAMESPACE', 'namespace'),
  field('NAME', 'name'),
  filterField('SERVICE', 'service'),
  filterField('WORKLOAD', 'workload'),
  field('PENDING', 'pending'),
  ageField('AGE', 'created'),
];

export function define(command: Command): void {
  command
    .description('Manage durable subscriptions, which keep health events until a worker has acknowledged them.')
    .helpCommand(false);
  examples(command, { 'Read one, and make it if need be': 'muster watch --durable audit' });

  const creating = command
    .command('create')
    .summary('make a subscription')
    .description("Make a subscription, which starts with each workload's state. One that exists keeps its place.")
    .argument('<name>')
    .addOption(nameFlag('--service <name>', "only this service's workloads"))
    .addOption(nameFlag('--workload <name>', 'only this workload'))
    .addOption(sinceFlag('start with the changes since a time'))
    .addOption(
      checkedFlag('--ack-wait <duration>', 'how long a silent worker keeps its event, if not 30s', parseDuration),
    )
    .action(create);
  examples(addGatewayFlags(addNamespaceFlag(creating, 'only this namespace, in place of all')), {
    'For one service': 'muster subscription create audit -n shop --service web',
  });

  const listing = command
    .command('list')
    .summary('list subscriptions')
    .description('List subscriptions, and how many events wait in each.')
    .addOption(outputFlag(['json', 'yaml']))
    .action(list);
  examples(addGatewayFlags(addNamespaceFlag(listing, "only this namespace's")), { All: 'muster subscription list' });

  const deleting = command
    .command('delete')
    .summary('delete subscriptions')
    .description('Delete subscriptions. Their workers end with an error.')
    .argument('<name...>')
    .action(remove);
  examples(addGatewayFlags(addNamespaceFlag(deleting, 'the namespace that it was made with')), {
    'One of a namespace': 'muster subscription delete audit -n shop',
  });
}

async function create(name: string, flags: ClientFlags & SubscriptionSpec): Promise<void> {
  const { service, workload, ackWait } = flags;
  const since = sinceOf(flags.since);
  const subscription = { namespace: chosenNamespace(flags), name };
  const { isNew } = await connect(flags).subscriptions.create(subscription, { service, workload, since, ackWait });
  print(clean(`subscription/${name} ${isNew ? 'created' : 'exists, and keeps its place'}`));
}

async function list(flags: ClientFlags & { output?: string }): Promise<void> {
  const items = await connect(flags).subscriptions.list(chosenNamespace(flags));
  if (flags.output !== undefined) await printData(flags.output, { items });
  else if (items.length === 0) tell('No subscriptions.');
  else print(new TextTable(COLUMNS).render(items));
}

async function remove(names: readonly string[], flags: ClientFlags): Promise<void> {
  const { subscriptions } = connect(flags);
  for (const name of names) {
    try {
      await subscriptions.delete({ namespace: chosenNamespace(flags), name });
      print(clean(`subscription/${name} deleted`));
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      complain(error.message);
    }
  }
}
