import { clean, examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, connect, namespaceOf, type ClientFlags } from '../connect.ts';
import { outputFlag } from '../flags.ts';
import { count, print, printData, tell } from '../output/print.ts';
import { ageField, field, TextTable } from '../output/table.ts';

const COLUMNS = [
  ...['id', 'type', 'subject'].map((name) => field(name.toUpperCase(), name)),
  ageField('AGE', 'time'),
  field('RESENDING', 'resending'),
  field('ERROR', 'error', { prose: true }),
];

const ORDERS = {
  resend: { summary: 'send events that are set aside again', done: 'will be sent again' },
  discard: { summary: 'drop events that are set aside', done: 'discarded' },
};

export function define(command: Command): void {
  command
    .description('See and resend the events that a Webhook has refused, or enable it again. Only an admin may.')
    .helpCommand(false);
  examples(command, { 'Once the receiver is mended': 'muster webhook resend audit' });
  const add = (name: string, summary: string, description: string, example: string): Command => {
    const inner = command.command(name).summary(summary).description(description).argument('<webhook>');
    examples(addGatewayFlags(addNamespaceFlag(inner)), { [example]: `muster webhook ${name} audit -n shop` });
    return inner;
  };

  add(
    'refused',
    'list the events that are set aside',
    'List the events that it refused while it accepted others.',
    'Oldest first',
  )
    .addOption(outputFlag(['json', 'yaml']))
    .action(list);
  for (const verb of ['resend', 'discard'] as const) {
    const { summary, done } = ORDERS[verb];
    add(verb, summary, `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`, 'All of them')
      .argument('[event]', "one event's id, in place of all")
      .action(async (name: string, event: string | undefined, flags: ClientFlags) => {
        const events = await connect(flags).webhooks.order(verb, { namespace: namespaceOf(flags), name }, event);
        print(clean(`webhook/${name}: ${count(events, 'event')} ${done}`));
      });
  }
  add(
    'enable',
    'go on after an answer of 410',
    'Go on with a Webhook that answered 410, from where it stopped.',
    'Of one namespace',
  ).action(enable);
}

async function list(name: string, flags: ClientFlags & { output?: string }): Promise<void> {
  const items = await connect(flags).webhooks.refused({ namespace: namespaceOf(flags), name });
  if (flags.output !== undefined) await printData(flags.output, { items });
  else if (items.length === 0) tell('No events are set aside.');
  else print(new TextTable(COLUMNS).render(items));
}

async function enable(name: string, flags: ClientFlags): Promise<void> {
  const enabled = await connect(flags).webhooks.order('enable', { namespace: namespaceOf(flags), name });
  print(clean(`webhook/${name} ${enabled > 0 ? 'enabled' : 'was not disabled'}`));
}
