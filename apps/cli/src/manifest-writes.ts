// What `apply` and `diff` have in common.
import { allKinds } from '@muster/contracts';
import { MANIFEST_MANAGER, MusterError } from '@muster/contracts/core';
import { presentResource, type Manifest } from '@muster/domain/manifests';
import { matchesSelector, parseSelector } from '@muster/domain/model';
import type { Client } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, addWriterFlags, namespaceOf, writeOptionsOf } from './connect.ts';
import { filesFlag, recursiveFlag, selectorFlag } from './flags.ts';
import { readManifestFiles, refuse, rivalMeshesIn, type FileFlags } from './manifest-files.ts';
import { count, tell } from './output/print.ts';
import { withProgress } from './output/progress.ts';
import type { Named } from './writes.ts';

export type ApplyFlags = FileFlags & Readonly<{ prune?: boolean; selector?: string }>;
export type Foreseen = Readonly<{ manifest: Manifest; outcome: string }>;

const NOTHING_WRITTEN = 'nothing was written';

export function addManifestFlags(command: Command): Command {
  command
    .addOption(filesFlag('a YAML or JSON file, a folder of them, or - for stdin; repeatable').makeOptionMandatory())
    .addOption(recursiveFlag())
    .addOption(selectorFlag())
    .option(
      '--prune',
      'also delete what has the labels of -l, is owned by this manager, and is no longer in the files',
    );
  return addGatewayFlags(addWriterFlags(addNamespaceFlag(command, 'for manifests that name none, if not "default"')));
}

export function bodyOf({ kind, resource, resourceVersion = '' }: Manifest): object {
  const { apiVersion, metadata, spec, status } = presentResource(kind, resource, { withSecrets: true });
  // A bare number is a Kubernetes cluster's version, which says nothing of Muster's copy.
  const version = /^\d*$/.test(resourceVersion) ? {} : { resourceVersion };
  return {
    apiVersion,
    kind: kind.name,
    metadata: { ...metadata, ...version },
    spec,
    status: { source: status.source },
  };
}

/** As with kubectl, a selector also chooses among the manifests. */
function chosenOf(manifests: readonly Manifest[], { selector }: ApplyFlags): readonly Manifest[] {
  if (selector === undefined) return manifests;
  const labels = parseSelector(selector);
  const chosen = manifests.filter(({ resource }) => matchesSelector(labels, resource.metadata.labels));
  if (chosen.length === 0)
    throw new MusterError('invalid', `no manifest has the labels ${selector}; ${NOTHING_WRITTEN}`);
  if (chosen.length < manifests.length)
    tell(`warning: leaving out ${count(manifests.length - chosen.length, 'manifest')} without the labels ${selector}`);
  return chosen;
}

/** It looks in the command's namespace and in those that the files name. What needs another to go first comes last. */
async function findStrays(client: Client, manifests: readonly Manifest[], flags: ApplyFlags): Promise<Named[]> {
  const manager = writeOptionsOf(flags).manager ?? MANIFEST_MANAGER;
  const kept = new Set(manifests.map(({ kind, resource }) => kind.keyOf(resource)));
  const namespaces = new Set([
    namespaceOf(flags),
    ...manifests.map(({ resource }) => resource.metadata.namespace).filter(Boolean),
  ]);
  const last = ['WorkloadGroup', 'Mesh', 'Namespace'];
  const inOrder = allKinds
    .filter(({ appliable }) => appliable)
    .sort((a, b) => last.indexOf(a.name) - last.indexOf(b.name));
  const strays: Named[] = [];
  for (const kind of inOrder) {
    const objects = await client.list(kind, { labelSelector: flags.selector });
    for (const {
      metadata: { namespace = '', name },
      status,
    } of objects) {
      const isStray =
        status.managedBy === manager &&
        !kept.has(kind.key(namespace, name)) &&
        (!kind.namespaced || namespaces.has(namespace));
      if (isStray) strays.push({ kind, namespace, name });
    }
  }
  return strays;
}

/** Reads the files, and has the gateway check each document. Throws if any is refused. */
export async function foresee(client: Client, flags: ApplyFlags): Promise<{ foreseen: Foreseen[]; strays: Named[] }> {
  if (flags.prune && flags.selector === undefined)
    throw new MusterError('usage', '--prune needs -l, which says what the files stand for; add one');
  const all = await readManifestFiles(flags, NOTHING_WRITTEN);
  const manifests = chosenOf(all, flags);
  const foreseen: Foreseen[] = [];
  const refusals = rivalMeshesIn(manifests);
  const checks = client.applyEach(manifests, bodyOf, { ...writeOptionsOf(flags), dryRun: true });
  for await (const attempt of withProgress(checks, 'checked', manifests.length)) {
    if ('result' in attempt) foreseen.push({ manifest: attempt.item, outcome: attempt.result });
    else refusals.push({ ...attempt.item.place, field: '', message: attempt.error.message });
  }
  refuse(refusals, NOTHING_WRITTEN);
  return { foreseen, strays: flags.prune ? await findStrays(client, all, flags) : [] };
}
