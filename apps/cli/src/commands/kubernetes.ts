import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import {
  accessObjects,
  adapterList,
  customDefinitions,
  webhookConfiguration,
  type WebhookTarget,
} from '@muster/apps/kube-bridge';
import { isDnsLabel, messageOf, MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { namespaceName } from '../connect.ts';
import { checkedFlag, listFlag } from '../flags.ts';
import { loadYaml, print, tell } from '../output/print.ts';

const parseNamespaces = (given: string): string[] => given.split(',').map((name) => namespaceName.parse(name.trim()));

function parseRoles(given: string): string[] {
  const names = given.split(',').map((name) => name.trim());
  if (names.every((name) => /^[^*/%\s]+$/.test(name))) return names;
  throw new MusterError('usage', `${JSON.stringify(given)} is not a list of ClusterRoles; give each one's whole name`);
}

type AccessFlags = Readonly<{
  adapters?: string;
  manage?: string;
  secretNamespaces?: string;
  bindRoles?: string;
  namespace: string;
}>;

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
    .description("Print the bridge's ServiceAccount, roles and bindings. By default it may only read, and no Secret.")
    .addOption(listFlag('--adapters <adapters>', 'those that the bridge runs; by default all', parseAdapters))
    .addOption(listFlag('--manage <adapters>', 'those that may write too', parseAdapters))
    .addOption(
      listFlag('--secret-namespaces <names>', 'where cluster-api and resources may get Secrets', parseNamespaces),
    )
    .addOption(
      listFlag('--bind-roles <names>', "the ClusterRoles that maistra may bind in members' namespaces", parseRoles),
    )
    .addOption(
      checkedFlag('-n, --namespace <name>', "the account's namespace", (given) => namespaceName.parse(given)).default(
        'muster-system',
      ),
    )
    .action(printAccess);
  examples(rbac, {
    'Observe only': 'muster kubernetes rbac | kubectl apply -f -',
    "Let it write Istio's entries": 'muster kubernetes rbac --manage istio | kubectl apply -f -',
  });

  const admission = command
    .command('admission')
    .summary('print the configuration of the admission webhook')
    .description('Print the ValidatingWebhookConfiguration that has the bridge check members and rolls.')
    .addOption(
      checkedFlag(
        '--service <namespace/name[:port]>',
        "the bridge's Service; its port is 443 by default",
        serviceTarget,
      ).conflicts('address'),
    )
    .addOption(checkedFlag('--address <url>', 'where the API server reaches a bridge outside the cluster', urlTarget))
    .option('--ca-file <file>', "the CA of the webhook's certificate; leave it out if something else injects it")
    .action(printAdmission);
  examples(admission, {
    'Through a Service': 'muster kubernetes admission --service muster-system/kube-bridge --ca-file ca.crt',
  });
}

function serviceTarget(given: string): WebhookTarget {
  const [, namespace = '', name = '', digits = '443'] = /^([^/]+)\/([^:]+)(?::(\d+))?$/.exec(given) ?? [];
  const port = Number(digits);
  if (isDnsLabel(namespace) && isDnsLabel(name) && port >= 1 && port <= 65535)
    return { service: { namespace, name, port } };
  throw new MusterError(
    'usage',
    `${JSON.stringify(given)} is not a Service; write it like muster-system/kube-bridge:443`,
  );
}

function urlTarget(url: string): WebhookTarget {
  if (URL.canParse(url) && /^https:\/\/[^?#@]+$/.test(url)) return { url };
  throw new MusterError(
    'usage',
    `${JSON.stringify(url)} is not a plain https URL; write it like https://bridge.example.com:7443`,
  );
}

/** Only the certificates, since the file may hold a key as well. */
function readCertificates(file: string): string {
  try {
    const found = readFileSync(file, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    if (!found) throw new Error('it holds no certificate');
    return found.map((pem) => new X509Certificate(pem).toString()).join('');
  } catch (cause) {
    throw new MusterError('usage', `cannot use ${file}: ${messageOf(cause)}; give the CA's certificate in PEM`, {
      cause,
    });
  }
}

async function printAdmission(flags: { service?: string; address?: string; caFile?: string }): Promise<void> {
  const { service, address, caFile } = flags;
  const target = service ? serviceTarget(service) : address && urlTarget(address);
  if (!target) throw new MusterError('usage', "the webhook's address is missing; give --service or --address");
  await printObjects([webhookConfiguration(target, caFile === undefined ? undefined : readCertificates(caFile))]);
}

async function printAccess(flags: AccessFlags): Promise<void> {
  const adapters = adapterList.parse(flags.adapters ?? 'all');
  const manage = flags.manage === undefined ? [] : adapterList.parse(flags.manage);
  const stray = flags.manage === 'all' ? undefined : manage.find((adapter) => !adapters.includes(adapter));
  if (stray)
    throw new MusterError('usage', `--manage names ${stray.name}, which is not among --adapters; add it there`);
  const secretNamespaces = flags.secretNamespaces === undefined ? [] : parseNamespaces(flags.secretNamespaces);
  const bindRoles = flags.bindRoles === undefined ? [] : parseRoles(flags.bindRoles);
  await printObjects(accessObjects({ namespace: flags.namespace, adapters, manage, secretNamespaces, bindRoles }));
  const idle = adapters.filter((adapter) => adapter.isNative && !manage.includes(adapter)).map(({ name }) => name);
  if (idle.length > 0)
    tell(`note: these adapters must write once they have objects; then add them to --manage: ${idle.join(',')}`);
}

async function printObjects(objects: readonly object[]): Promise<void> {
  print(objects.map(await loadYaml()).join('\n---\n'));
}
