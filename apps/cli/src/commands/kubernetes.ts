import type { Command } from 'commander';
import { accessObjects, adapterList, customDefinitions } from '@muster/kube-bridge';
import { isDnsLabel, MusterError } from '@muster/model';
import { checkedFlag } from '../flags.ts';
import { examples } from '../options.ts';
import { loadYaml, print, tell } from '../output/print.ts';

export function define(command: Command): void {
  command
    .description('Print what the Kubernetes bridge needs in its cluster, for kubectl to apply.')
    .helpCommand(false);
  examples(command, { 'Let the bridge read': 'muster kubernetes rbac | kubectl apply -f -' });

  const crds = command
    .command('crds')
    .summary("print Muster's kinds as CustomResourceDefinitions")
    .description("Print Muster's kinds as CustomResourceDefinitions. Only the resources adapter needs them.")
    .action(() => printObjects(customDefinitions()));
  examples(crds, { 'Install or upgrade them': 'muster kubernetes crds | kubectl apply -f -' });

  const parseAdapters = (given: string): unknown => adapterList.parse(given);
  const rbac = command
    .command('rbac')
    .summary("print the bridge's service account and rights")
    .description("Print the bridge's ServiceAccount, ClusterRoles and bindings. By default it may only read.")
    .addOption(checkedFlag('--adapters <adapters>', 'those that the bridge runs', parseAdapters).default('all'))
    .addOption(checkedFlag('--manage <adapters>', 'those that may write too', parseAdapters))
    .addOption(
      checkedFlag('-n, --namespace <name>', "the account's namespace", checkNamespace).default('muster-system'),
    )
    .action(printAccess);
  examples(rbac, {
    'Observe only': 'muster kubernetes rbac | kubectl apply -f -',
    "Let it write Istio's entries": 'muster kubernetes rbac --manage istio | kubectl apply -f -',
  });
}

function checkNamespace(given: string): void {
  if (isDnsLabel(given)) return;
  const cure = 'use up to 63 lower-case letters, digits and inner hyphens';
  throw new MusterError('usage', `${JSON.stringify(given)} is not a namespace; ${cure}`);
}

async function printAccess(flags: { adapters: string; manage?: string; namespace: string }): Promise<void> {
  const adapters = adapterList.parse(flags.adapters);
  const manage = flags.manage === undefined ? [] : adapterList.parse(flags.manage);
  const stray = flags.manage === 'all' ? undefined : manage.find((adapter) => !adapters.includes(adapter));
  if (stray)
    throw new MusterError('usage', `--manage names ${stray.name}, which is not among --adapters; add it there`);
  await printObjects(accessObjects({ namespace: flags.namespace, adapters, manage }));
  const idle = adapters.filter((adapter) => adapter.isNative && !manage.includes(adapter)).map(({ name }) => name);
  if (idle.length > 0)
    tell(`note: these adapters must write once they have objects; then add them to --manage: ${idle.join(',')}`);
}

async function printObjects(objects: readonly object[]): Promise<void> {
  print(objects.map(await loadYaml()).join('\n---\n'));
}
