import { kinds } from '@muster/contracts';
import { agentManager, MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Client } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags, addWriterFlags, connect, namespaceOf, writeOptionsOf } from '../connect.ts';
import { filesFlag, recursiveFlag, selectorFlag } from '../flags.ts';
import { resourceListings } from '../listings/listing.ts';
import {
  fetchTarget,
  filterOf,
  kindsHelp,
  nothingFound,
  readTargets,
  targetsArgument,
  type TargetFlags,
} from '../listings/targets.ts';
import { complain, tell } from '../output/print.ts';
import { withProgress } from '../output/progress.ts';
import { printOutcome, type Named } from '../writes.ts';

type DeleteFlags = TargetFlags &
  Readonly<{
    filename?: readonly string[];
    recursive?: boolean;
    all?: boolean;
    ignoreNotFound?: boolean;
    force?: boolean;
  }>;

export function define(command: Command): void {
  command
    .description('Delete resources by name, by labels, or as manifests name them.')
    .usage('KIND NAME... | KIND/NAME... | KIND -l LABELS | -f FILE [options]')
    .addArgument(targetsArgument(resourceListings))
    .addOption(
      filesFlag('delete what a file, a folder or - (stdin) holds').conflicts(['selector', 'all', 'allNamespaces']),
    )
    .addOption(recursiveFlag())
    .addOption(selectorFlag().conflicts('all'))
    .option('--all', 'delete every resource of the kind')
    .option('--ignore-not-found', 'succeed even if one is not there')
    .option('--force', 'delete a group that has workloads, or a mesh that has members')
    .option('--dry-run', 'say what would be deleted, and delete nothing')
    .action(remove);
  addWriterFlags(addScopeFlags(command)).addHelpText('after', kindsHelp(resourceListings));
  examples(addGatewayFlags(command), {
    'Two workloads': 'muster delete workload web-1 web-2',
    'All that a file declares': 'muster delete -f fleet.yaml',
    'One that an agent registered': 'muster delete workload web-192.0.2.10 --take-over',
  });
}

async function remove(words: readonly string[], flags: DeleteFlags): Promise<void> {
  const client = connect(flags);
  const options = { ...writeOptionsOf(flags), force: flags.force };
  const { filename } = flags;
  if (filename !== undefined && words.length > 0) throw new MusterError('usage', 'give names or -f, not both');
  const doomed = await (filename === undefined ? named(client, words, flags) : declared(filename, flags));
  // What a selector found may have gone by itself since.
  const mayBeGone = flags.ignoreNotFound === true || flags.all === true || flags.selector !== undefined;

  for await (const attempt of withProgress(client.deleteEach(doomed, options), 'deleted', doomed.length)) {
    if ('result' in attempt) printOutcome(attempt.item.kind, attempt.item, 'deleted', flags);
    else if (attempt.error.code === 'conflict')
      complain(attempt.error.message + (await lostHostCure(client, attempt.item)));
    else if (!mayBeGone || attempt.error.code !== 'not-found') complain(attempt.error.message);
  }
}

/** The file of a host that is lost cannot be changed. Empty for anything but such a host's workload. */
async function lostHostCure(client: Client, { kind, ...name }: Named): Promise<string> {
  if (kind !== kinds.Workload) return '';
  const workload = await client.get(kind, name).catch(() => undefined);
  const { state, managedBy = '' } = (workload?.status ?? {}) as { state?: string; managedBy?: string };
  if (state !== 'unknown' || !managedBy.startsWith(agentManager(''))) return '';
  const agent = managedBy.slice(agentManager('').length);
  return `; if its host is gone for good, run "muster delete agent ${agent} -n ${name.namespace}"`;
}

async function declared(filename: readonly string[], flags: DeleteFlags): Promise<Named[]> {
  const { readManifestFiles } = await import('../manifest-files.ts');
  const manifests = await readManifestFiles({ ...flags, filename }, 'nothing was deleted');
  return manifests.map(({ kind, resource: { metadata } }) => ({
    kind,
    namespace: metadata.namespace,
    name: metadata.name,
  }));
}

async function named(client: Client, words: readonly string[], flags: DeleteFlags): Promise<Named[]> {
  const targets = readTargets(words, resourceListings);
  const groups = targets.map(async (target) => {
    const { listing, names } = target;
    const { labelSelector } = filterOf(target, flags);
    if (names.length > 0) {
      if (flags.all === true) throw new MusterError('usage', 'give names or --all, not both');
      return names.map((name) => ({ kind: listing.kind, namespace: namespaceOf(flags), name }));
    }
    if (labelSelector === undefined && flags.all !== true) {
      throw new MusterError('usage', `say which ${listing.plural} to delete: give names, -l or --all`);
    }
    const items = await fetchTarget(client, target, flags);
    if (items.length === 0) tell(nothingFound([listing], flags));
    return items.map((item) => ({ kind: listing.kind, ...listing.nameOf(item) }));
  });
  return (await Promise.all(groups)).flat();
}
