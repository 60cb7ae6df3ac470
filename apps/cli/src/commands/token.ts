import { parseDuration } from '@muster/contracts/core';
import { ROLES } from '@muster/domain/model';
import { clean, examples } from '@muster/platform/command';
import type { TokenInfo, TokenRequest } from '@muster/sdk/client';
import { Option, type Command } from 'commander';
import { addGatewayFlags, connect, type ClientFlags } from '../connect.ts';
import { checkedFlag, listFlag, nameFlag, outputFlag } from '../flags.ts';
import { print, printData, tell } from '../output/print.ts';
import { ageField, field, TextTable } from '../output/table.ts';

type Output = Readonly<{ output?: string }>;
type CreateFlags = Omit<TokenRequest, 'namespaces' | 'meshes' | 'subscriptions'> &
  Output &
  Readonly<{ namespace?: string; mesh?: string; subscription?: string }>;

export function define(command: Command): void {
  command.description('Create, list and revoke tokens. Only an admin may.').helpCommand(false);
  examples(command, { 'For the VMs of one namespace': 'muster token create --role agent -n shop --ttl 1h' });

  const creating: Command = command
    .command('create')
    .summary('make a token, and print it')
    .description('Make a token, and print it. It is never shown again.')
    .addOption(
      new Option('--role <role>', 'what it may do; required, but reader with --subscription')
        .choices(ROLES)
        .makeOptionMandatory(),
    )
    .addOption(
      listFlag('--subscription <names>', 'durable subscriptions of its namespaces that it may work on', String),
    )
    .on('option:subscription', () => {
      if (creating.getOptionValue('role') === undefined) creating.setOptionValue('role', 'reader');
    })
    .addOption(listFlag('-n, --namespace <names>', 'where it may; by default everywhere', String))
    .addOption(
      checkedFlag(
        '--ttl <duration>',
        'how long it lasts, or never; by default 24h for the role agent, else never',
        (given) => given === 'never' || parseDuration(given),
      ),
    )
    .addOption(
      listFlag('--mesh <meshes>', 'meshes of other namespaces that an operator may join, as NAMESPACE/NAME', String),
    )
    .addOption(nameFlag('--service-account <name>', 'what agents that join with it are'))
    .addOption(nameFlag('--workload <name>', 'the workload whose check the role check-in may set'))
    .option('--check <name>', 'that check')
    .option('--description <text>', 'who or what it is for')
    .addOption(outputFlag(['json', 'yaml']))
    .action(create);
  examples(addGatewayFlags(creating), {
    'For a dashboard': 'muster token create --role reader --description dashboard',
    'For a cron job': 'muster token create --role check-in --workload db-1 --check backup',
    'For the workers of a subscription': 'muster token create --subscription audit -n shop',
  });

  const listing = command
    .command('list')
    .summary("list tokens and agents' credentials")
    .description("List tokens and agents' credentials, without their secrets.")
    .addOption(outputFlag(['json', 'yaml']))
    .action(list);
  examples(addGatewayFlags(listing), { 'For a script': 'muster token list -o json' });

  const revoking = command
    .command('revoke')
    .summary('end a token, and cut its connections')
    .description('End a token, and cut its connections. The agents that joined with it are cut off too.')
    .argument('<id>', "the token's id or text, or NAMESPACE/AGENT for one agent's credential")
    .action(revoke);
  examples(addGatewayFlags(revoking), {
    'A token': 'muster token revoke 3f2a9c1b7d04',
    'One agent': 'muster token revoke shop/vm-1',
  });
}

async function create({ namespace, mesh, subscription, output, ...flags }: CreateFlags): Promise<void> {
  const { role, ttl, serviceAccount, description, workload, check } = flags;
  const made = await connect(flags as ClientFlags).createToken({
    role,
    ttl,
    serviceAccount,
    description,
    workload,
    check,
    namespaces: namespace?.split(',') ?? (role === 'check-in' ? ['default'] : undefined),
    meshes: mesh?.split(','),
    subscriptions: subscription?.split(','),
  });
  if (output !== undefined) return printData(output, made);
  print(made.token);
  const end = made.expires === '' ? '' : `, which lasts until ${made.expires}`;
  if (process.stdout.isTTY) tell(`This is the token ${made.id}${end}. It is never shown again.`);
}

function describeRole({ role, subscriptions, workload, check }: TokenInfo): string {
  const scope = check === '' ? subscriptions.join() : `${workload}/${check}`;
  return scope === '' ? role : `${role} (${scope})`;
}

async function list(flags: ClientFlags & Output): Promise<void> {
  const items = await connect(flags).tokens();
  if (flags.output !== undefined) return printData(flags.output, { items });
  const rows = items.map((token) => ({
    ...token,
    role: describeRole(token),
    namespaces: token.namespaces.join() || 'all',
    description: token.joinedWith === '' ? token.description : `joined with ${token.joinedWith}`,
  }));
  const columns = ['id', 'role', 'namespaces', 'state', 'expires'].map((name) => field(name.toUpperCase(), name));
  print(
    new TextTable([
      ...columns,
      ageField('AGE', 'created'),
      field('DESCRIPTION', 'description', { prose: true }),
    ]).render(rows),
  );
}

async function revoke(given: string, flags: ClientFlags): Promise<void> {
  // A token's secret must not travel in a URL.
  const id = /^muster_([^_]+)_/.exec(given)?.[1] ?? given;
  await connect(flags).revokeToken(id);
  print(clean(`token/${id} revoked`));
}
