// What `apply` and `diff` have in common.
import { allKinds, type Kind } from '@muster/contracts';
import { MANIFEST_MANAGER, MusterError } from '@muster/contracts/core';
import { presentResource, type Manifest } from '@muster/domain/manifests';
import { matchesSelector, parseSelector } from '@muster/domain/model';
import type { ApiObject, Client, ObjectName } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, addWriterFlags, namespaceOf, writeOptionsOf } from './connect.ts';
import { filesFlag, recursiveFlag, selectorFlag } from './flags.ts';
import { readManifestFiles, refuse, rivalMeshesIn, type FileFlags } from './manifest-files.ts';
import { count, tell } from './output/print.ts';
import { ProgressLine } from './output/progress.ts';
import { attemptEach, preconditionOf } from './writes.ts';

export type ApplyFlags = FileFlags & Readonly<{ prune?: boolean; selector?: string }>;
export type Foreseen = Readonly<{ manifest: Manifest; outcome: string; object: ApiObject }>;
export type Stray = ObjectName & Readonly<{ kind: Kind }>;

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

export async function put(
  client: Client,
  manifest: Manifest,
  flags: ApplyFlags,
  dryRun: boolean,
): ReturnType<Client['apply']> {
  const { kind, resource } = manifest;
  const resourceVersion = await preconditionOf(client, manifest);
  const object = presentResource(kind, resource, { withSecrets: true });
  const body = { ...object, metadata: { ...object.metadata, resourceVersion } };
  return client.apply(kind, resource.metadata, body, { ...writeOptionsOf(flags), dryRun });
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
async function findStrays(client: Client, manifests: readonly Manifest[], flags: ApplyFlags): Promise<Stray[]> {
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
  const strays: Stray[] = [];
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
export async function foresee(client: Client, flags: ApplyFlags): Promise<{ foreseen: Foreseen[]; strays: Stray[] }> {
  if (flags.prune && flags.selector === undefined)
    throw new MusterError('usage', '--prune needs -l, which says what the files stand for; add one');
  const all = await readManifestFiles(flags, NOTHING_WRITTEN);
  const manifests = chosenOf(all, flags);
  const foreseen: Foreseen[] = [];
  const refusals = rivalMeshesIn(manifests);
  const progress = new ProgressLine();
  progress.show(() => `checked ${foreseen.length} of ${count(manifests.length, 'manifest')}`);
  try {
    for await (const attempt of attemptEach(manifests, (manifest) => put(client, manifest, flags, true))) {
      if ('result' in attempt) foreseen.push({ manifest: attempt.item, ...attempt.result });
      else refusals.push({ ...attempt.item.place, field: '', message: attempt.error.message });
    }
  } finally {
    progress.end();
  }
  refuse(refusals, NOTHING_WRITTEN);
  return { foreseen, strays: flags.prune ? await findStrays(client, all, flags) : [] };
}
